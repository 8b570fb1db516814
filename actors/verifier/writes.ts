import type { Footprint } from '../../machines/policy/footprint.ts';
import { folderOf } from '../../machines/policy/paths.ts';
import { FolderMoves } from '../shared/folder-moves.ts';

/** What the checks of one verification have written, as far as is known. */
export class Writes {
  /** When the last build step ended. */
  builtUntilMs = 0;
  /** False once a check has run whose writes were not all seen. */
  areAllKnown = true;
  /** As they were before any check ran. */
  readonly folders = new FolderMoves();
  readonly #paths = new Set<string>();
  readonly #targets = new Set<string>();

  constructor(root: string) {
    this.folders.learn(root);
  }

  get isEmpty(): boolean {
    return this.#paths.size === 0;
  }

  add(footprint: Footprint): void {
    this.areAllKnown &&= footprint.opaque().length === 0;
    for (const file of [...footprint.writes.keys(), ...(footprint.runner?.writes.keys() ?? [])]) {
      this.#paths.add(file).add(folderOf(file));
      this.#targets.add(file);
    }
    for (const folder of footprint.scratchFolders()) this.#paths.add(folder);
  }

  has(file: string): boolean {
    return this.#paths.has(file);
  }

  /** The path itself, and not only an entry of it. */
  isTarget(file: string): boolean {
    return this.#targets.has(file);
  }
}
