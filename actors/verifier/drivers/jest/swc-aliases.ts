import { readFileSync } from 'node:fs';
import path from 'node:path';
import type { RecordedEvent } from '../../../../machines/contracts/recording.ts';
import { candidates } from '../resolution-inputs.ts';

const BARE_SPECIFIER = /(?:\b(?:from|import)\s*|\b(?:import|require)\s*\(\s*)['"]([^'"./\n][^'"\n]*)['"]/g;
const BASE_URL = /"baseUrl"\s*:\s*("(?:[^"\\]|\\.)*")/g;
const ALIAS = /"([^"\n]+)"\s*:\s*\[([^\]]*)\]/g;
const PATHS = /"paths"\s*:\s*\{[^}]*\}/g;

/** One source of swc's settings. It may hold comments, so it is searched and not parsed. */
export interface SwcSettings {
  folder: string;
  text: string;
}

function targetsOf(specifier: string, settings: string): string[] {
  const aliases = (settings.match(PATHS) ?? []).flatMap((paths) => [...paths.matchAll(ALIAS)]);
  return aliases.flatMap(([, pattern = '', list = '']) => {
    const [prefix = '', suffix] = pattern.split('*');
    if (suffix === undefined ? specifier !== prefix : !specifier.startsWith(prefix)) return [];
    const rest = specifier.slice(prefix.length, specifier.length - (suffix ?? '').length);
    return Array.from(list.matchAll(/"([^"]*)"/g), ([, target = '']) => target.replace('*', () => rest));
  });
}

/** Where swc looks, natively, as it rewrites a module's imports by `baseUrl` and `paths`. */
export function swcAliasInputs(file: string, sources: SwcSettings[]): RecordedEvent[] {
  const bases = sources.flatMap(({ folder, text }) =>
    Array.from(text.matchAll(BASE_URL), ([, base = '""']) => path.resolve(folder, JSON.parse(base) as string)),
  );
  if (bases.length === 0) return [];
  const settings = sources.map(({ text }) => text).join('\n');
  return [...readFileSync(file, 'utf8').matchAll(BARE_SPECIFIER)]
    .flatMap(([, specifier = '']) => [specifier, ...targetsOf(specifier, settings)])
    .flatMap((target) => bases.flatMap((base) => candidates(path.resolve(base, target))));
}
