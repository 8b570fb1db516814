import { readdirSync } from 'node:fs';
import path from 'node:path';
import { inputKey } from '../../../machines/contracts/inputs.ts';
import type { Footprint, Observed } from '../../../machines/policy/footprint.ts';
import { steadinessOf } from '../../../machines/policy/steadiness.ts';
import { FolderMoves } from '../../shared/folder-moves.ts';
import { statOf } from '../../shared/paths.ts';
import type { Workspace } from '../peers.ts';

function inputsOf(footprint: Footprint): [string, Observed][] {
  const modules = footprint
    .modules()
    .map(({ subject, path: file, found }): [string, Observed] => [
      inputKey('file', subject),
      { path: file, seen: found },
    ]);
  return [...footprint.inputs, ...modules].filter(([key]) => !key.startsWith('env:'));
}

/** For a look-up whose answer was not recorded: what is renamed into place keeps its time of birth, but not its ctime. */
function mayHaveAppeared(key: string, { path: file, seen }: Observed, sinceMs: number): boolean {
  if (seen !== null || !/^(?:stem|path):/.test(key)) return false;
  const [folder, base] = [path.dirname(file), path.basename(file)];
  const hasMoved = (one: string): boolean => (statOf(one, 'keep')?.ctimeMs ?? 0) >= sinceMs;
  if (!hasMoved(folder)) return false;
  const isRival = (name: string): boolean =>
    name === base || (key.startsWith('stem:') && path.parse(name).name === base);
  return (
    statOf(folder)?.isDirectory() === true &&
    readdirSync(folder).some((name) => isRival(name) && hasMoved(path.join(folder, name)))
  );
}

/** What a process that stays has read, and may have kept. */
export class KeptInputs {
  readonly #workspace: Workspace;
  readonly #digests = new Map<string, string>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** Takes in the inputs of work that has just ended. False if they are not known, or one moved while it ran. */
  async add(footprints: Footprint[], startedAtMs: number): Promise<boolean> {
    if (footprints.some((footprint) => footprint.opaque().length + footprint.services().length > 0)) return false;
    const inputs = footprints.flatMap(inputsOf);
    const { digests, changedAtMs } = await this.#workspace.look({ keys: inputs.map(([key]) => key) });
    const placedAtMs = new FolderMoves().look();
    return inputs.every(([key, observed], index) => {
      const now = {
        digest: digests[index] ?? '',
        changedAtMs: Math.max(changedAtMs[index] ?? 0, observed.path === '' ? 0 : placedAtMs(observed.path)),
      };
      const before = this.#digests.get(key);
      this.#digests.set(key, now.digest);
      if (before === undefined ? mayHaveAppeared(key, observed, startedAtMs) : before !== now.digest) return false;
      const input = {
        key,
        seen: observed.seen,
        ...now,
        startedAtMs,
        beforeOwnWrite: undefined,
        isWrittenByChecks: () => false,
      };
      return observed.path === '' || steadinessOf(input) === 'steady';
    });
  }

  async areSame(): Promise<boolean> {
    const kept = [...this.#digests];
    const { digests } = await this.#workspace.look({ keys: kept.map(([key]) => key) });
    return kept.every(([, digest], index) => digest === digests[index]);
  }
}
