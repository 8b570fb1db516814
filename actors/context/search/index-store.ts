import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { SEARCH_LIMITS } from '../../../machines/policy/search/limits.ts';
import { mergeParts, type Part, type Segment } from '../../../machines/policy/search/segment.ts';
import { decodeSegment, encodeSegment } from './segment-file.ts';

/** It changes with the layout, and with how text is cut into chunks and terms. */
const SUFFIX = '.segment-2';

/** Where in the caller's list this version of a file belongs, if anywhere. */
type Locate = (name: string, note: string) => number | undefined;

interface StoredPart extends Part {
  key: string;
  live: number;
}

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
  readonly #segments = new Map<string, Segment>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Takes in what other processes have written, and deletes what is damaged. */
  load(): void {
    for (const name of attempt(() => readdirSync(this.#folder)) ?? []) {
      if (!name.endsWith(SUFFIX) || this.#segments.has(name)) continue;
      const segment = attempt(() => decodeSegment(readFileSync(path.join(this.#folder, name))));
      if (segment) this.#segments.set(name, segment);
      else this.#remove(name);
    }
  }

  add(segment: Segment): void {
    const name = randomUUID() + SUFFIX;
    this.#segments.set(name, segment);
    attempt(() => {
      mkdirSync(this.#folder, { recursive: true });
      writeFileAtomic.sync(path.join(this.#folder, name), Buffer.from(encodeSegment(segment).buffer), { fsync: false });
    });
  }

  /** Gives each place to the largest segment that can fill it. */
  match(places: number, locate: Locate): { parts: StoredPart[]; isFilled: Uint8Array } {
    const isFilled = new Uint8Array(places);
    const largestFirst = [...this.#segments].sort(
      ([a, one], [b, other]) => other.names.length - one.names.length || (a < b ? -1 : 1),
    );
    const parts = largestFirst.map(([key, segment]) => {
      const part = { key, segment, files: new Int32Array(segment.names.length).fill(-1), live: 0 };
      for (const [local, name] of segment.names.entries()) {
        const place = locate(name, segment.notes[local] ?? '');
        if (place === undefined || isFilled[place]) continue;
        isFilled[place] = 1;
        part.files[local] = place;
        part.live++;
      }
      return part;
    });
    return { parts, isFilled };
  }

  /** As `match`, once segments that are mostly dead are rewritten, and small ones joined if there are many. */
  settle(places: number, locate: Locate): Part[] {
    const { parts } = this.match(places, locate);
    const isWasteful = ({ live, segment }: StoredPart): boolean => live * 2 <= segment.names.length;
    const small = parts.filter(
      (part) => !isWasteful(part) && part.segment.postings.length < SEARCH_LIMITS.smallPostings,
    );
    const groups = parts.filter(isWasteful).map((part) => [part]);
    if (small.length > SEARCH_LIMITS.smallSegments) groups.push(small);
    for (const group of groups) {
      if (group.some(({ live }) => live > 0)) this.add(mergeParts(group));
      for (const { key } of group) this.#remove(key);
    }
    return groups.length > 0 ? this.match(places, locate).parts : parts;
  }

  #remove(name: string): void {
    this.#segments.delete(name);
    attempt(() => rmSync(path.join(this.#folder, name), { force: true, recursive: true }));
  }
}
