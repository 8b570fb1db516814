import type { Brief } from '../../machines/contracts/advisor.ts';
import { EVIDENCE, type EvidenceKind } from '../../machines/policy/advisor/bounds.ts';
import { isEvidenceKind, type Found, type Wanted } from '../../machines/policy/advisor/evidence.ts';
import { blocksOf, fromBothEnds, inOrder, inTurns, type Row } from '../../machines/policy/advisor/rows.ts';
import { folderOf, isWithin } from '../../machines/policy/paths.ts';
import { isSecretFile } from '../../machines/policy/secret-files.ts';
import { mayHoldTests } from '../../machines/policy/weakening-files.ts';
import { count } from '../../machines/policy/wording.ts';
import type { Settings } from '../shared/actor.ts';
import { git, splitNul } from '../shared/git.ts';
import { diffRows, failureRows, numbered } from './material.ts';
import type { Outbound } from './outbound.ts';

export interface Scene {
  settings: Settings;
  brief: Brief;
  outbound: Outbound;
  signal: AbortSignal;
}

const PLACE = /^(.+?)(?:(?::|#L)(\d+)(?:(?:-L?|:)(\d+))?)?$/;

const eachLine = (lines: string[]): string[] => lines.flatMap((line) => blocksOf([line]));

/** The names of the files that may be sent. */
async function listing({ settings: { root, gitTop }, signal }: Scene): Promise<string[]> {
  const list = async (which: string): Promise<string[]> =>
    gitTop ? splitNul(await git(root, ['ls-files', '-z', '--cached', which, '--exclude-standard'], { signal })) : [];
  const ignored = new Set(await list('--ignored'));
  return (await list('--others')).filter((file) => !isSecretFile(file) && !ignored.has(file));
}

/** A target narrows the choice if it can, since a model often describes what it wants in place of naming it. */
function narrowed<T>(all: T[], fits: (one: T) => boolean): T[] {
  return all.some(fits) ? all.filter(fits) : all;
}

async function excerpt(target: string, { outbound, signal }: Scene): Promise<Found> {
  const [, file = '', from, to] = PLACE.exec(target) ?? [];
  const [source = { refusal: '' }] = await outbound.files([file], signal);
  if ('refusal' in source) return { refusal: source.refusal.replace(JSON.stringify(file), 'it').replace(/\.$/, '') };
  if (!source.lines) return { refusal: 'there is no such file' };
  const start = Math.max(1, Number(from ?? 1) - (to ? 0 : EVIDENCE.linesBefore));
  return inOrder(eachLine(numbered(source.lines, { start, end: Number(to) >= start ? Number(to) : Infinity })));
}

function outline(files: string[]): Row[] {
  const sizes = new Map<string, number>();
  for (const folder of files.map(folderOf)) sizes.set(folder, (sizes.get(folder) ?? 0) + 1);
  const folders = [...sizes].map(([name, size]) => ({
    text: `${name}/ (${count(size, 'file')})`,
    rank: name.split('/').length,
  }));
  return [...folders, ...files.map((text) => ({ text, rank: files.length + text.split('/').length }))];
}

const SOURCES: Record<EvidenceKind, (target: string, scene: Scene) => Found | Promise<Found>> = {
  async diff(target, { brief, outbound, signal }) {
    const changed = narrowed(brief.changed, (file) => isWithin(file, target));
    return inTurns(await diffRows(changed, outbound, signal));
  },
  'failed-output'(target, { brief, outbound }) {
    const [failure] = narrowed(brief.verification?.failures ?? [], ({ file, test }) => [file, test].includes(target));
    return fromBothEnds(eachLine(failure ? outbound.log(failure.log) : []));
  },
  'tool-output': (_, { brief: { toolOutput }, outbound }) =>
    fromBothEnds(eachLine(toolOutput ? outbound.output(toolOutput) : [])),
  'verifier-output': (_, { brief, outbound }) => inTurns(failureRows(brief.verification, outbound)),
  'file-excerpt': excerpt,
  'repo-summary': async (target, scene) => outline(narrowed(await listing(scene), (file) => isWithin(file, target))),
  'telemetry-summary': (_, { brief }) => inOrder(brief.telemetry),
  'test-names': async (target, scene) =>
    inOrder(narrowed((await listing(scene)).filter(mayHoldTests), (file) => file.includes(target))),
};

export async function findEvidence({ kind, target }: Wanted, scene: Scene): Promise<Found> {
  return isEvidenceKind(kind) ? await SOURCES[kind](target, scene) : [];
}
