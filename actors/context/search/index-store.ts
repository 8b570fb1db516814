import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { Segment } from '../../../machines/policy/search/segment.ts';
import { decodeSegment, encodeSegment } from './segment-file.ts';

/** It changes with the layout, and with how text is cut into chunks and terms. */
const SUFFIX = '.segment-1';

/** A store is a cache, which another process may be changing: failing to use it only costs time. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** A folder of immutable segments. Each says which versions of which files it holds, so no lock or manifest is needed. */
export class IndexStore {
  readonly #folder: string;
  /** By file name. One whose file has gone stays good. */
  readonly segments = new Map<string, Segment>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Takes in what other processes have written, and deletes what is damaged. */
  load(): void {
    for (const name of attempt(() => readdirSync(this.#folder)) ?? []) {
      if (!name.endsWith(SUFFIX) || this.segments.has(name)) continue;
      const segment = attempt(() => decodeSegment(readFileSync(path.join(this.#folder, name))));
      if (segment) this.segments.set(name, segment);
      else this.remove(name);
    }
  }

  add(segment: Segment): void {
    const name = randomUUID() + SUFFIX;
    this.segments.set(name, segment);
    attempt(() => {
      mkdirSync(this.#folder, { recursive: true });
      writeFileAtomic.sync(path.join(this.#folder, name), Buffer.from(encodeSegment(segment).buffer), { fsync: false });
    });
  }

  remove(name: string): void {
    this.segments.delete(name);
    attempt(() => rmSync(path.join(this.#folder, name), { force: true, recursive: true }));
  }
}
