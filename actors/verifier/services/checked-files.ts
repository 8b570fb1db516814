import path from 'node:path';
import { createFilesMatcher, getTsconfig, parseTsconfig, type TsConfigResult } from 'get-tsconfig';

function withReferences(config: TsConfigResult): TsConfigResult[] {
  const referenced = (config.config.references ?? []).map((reference) => {
    const target = path.resolve(path.dirname(config.path), reference.path);
    const file = target.endsWith('.json') ? target : path.join(target, 'tsconfig.json');
    return { path: file, config: parseTsconfig(file) };
  });
  return [config, ...referenced];
}

/** Whether the nearest tsconfig.json takes the file in. A server judges any other file by rules of its own. */
export function isInProject(file: string): boolean {
  try {
    const nearest = getTsconfig(path.dirname(file));
    return nearest !== null && withReferences(nearest).some((config) => createFilesMatcher(config)(file));
  } catch {
    // A broken configuration is for the gate to report.
    return false;
  }
}
