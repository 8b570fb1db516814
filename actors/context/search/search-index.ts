import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Corpus } from '../../../machines/policy/search/corpus.ts';
import { SEARCH_LIMITS } from '../../../machines/policy/search/limits.ts';
import { mergeParts, type Part } from '../../../machines/policy/search/segment.ts';
import type { Settings } from '../../shared/actor.ts';
import { digest } from '../../shared/digest.ts';
import type { Governor } from '../../shared/lease.ts';
import { Pool } from '../../shared/pool.ts';
import { settledAtMs, signatureOf } from '../../shared/signature.ts';
import { IndexStore } from './index-store.ts';
import * as tasks from './index-tasks.ts';
import { costOf, hasWords, type Listing } from './listing.ts';

export interface Updated {
  corpus: Corpus;
  indexed: number;
}

type NamedPart = Part & { name: string; live: number };

/** A segment with fewer postings than this is cheap to merge. */
const SMALL_POSTINGS = 100_000;

/** The persistent index of one root. */
export class SearchIndex {
  readonly #settings: Settings;
  readonly #store: IndexStore;
  readonly #pool: Pool<typeof tasks>;
  #current: { listing: Listing; corpus: Corpus } | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(settings: Settings, governor: Governor) {
    const { stateFolder, root, cores } = settings;
    this.#settings = settings;
    this.#store = new IndexStore(path.join(stateFolder, 'index', digest(root)));
    this.#pool = new Pool(settings, governor, {
      bundle: 'index-tasks.js',
      threads: cores,
      lease: { class: 'IO_HEAVY', width: cores },
    });
  }

  /** One at a time, so that no file is indexed twice. */
  update(listing: Listing, signal: AbortSignal): Promise<Updated> {
    const update = this.#queue.then(() => this.#update(listing, signal));
    this.#queue = update.catch(() => undefined);
    return update;
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  async #update(listing: Listing, signal: AbortSignal): Promise<Updated> {
    signal.throwIfAborted();
    if (this.#current?.listing === listing) return { corpus: this.#current.corpus, indexed: 0 };
    const signatures = listing.entries.map(signatureOf);
    this.#store.load();
    const { stale } = this.#match(listing, signatures);
    await this.#index(listing, stale, signatures, signal);
    this.#compact(this.#match(listing, signatures).parts);
    const corpus = new Corpus(this.#match(listing, signatures).parts, listing.entries.length);
    this.#current = { listing, corpus };
    return { corpus, indexed: stale.length };
  }

  /** Gives each file to the largest segment that holds it as it is now. */
  #match(listing: Listing, signatures: string[]): { parts: NamedPart[]; stale: number[] } {
    const isHeld = new Uint8Array(signatures.length);
    const largestFirst = [...this.#store.segments].sort(
      ([a, one], [b, other]) => other.paths.length - one.paths.length || a.localeCompare(b),
    );
    const parts = largestFirst.map(([name, segment]) => {
      const part = { name, segment, files: new Int32Array(segment.paths.length).fill(-1), live: 0 };
      for (const [local, path] of segment.paths.entries()) {
        const file = listing.catalog.fileAt(path);
        if (file === undefined || isHeld[file] || signatures[file] !== segment.signatures[local]) continue;
        isHeld[file] = 1;
        part.files[local] = file;
        part.live++;
      }
      return part;
    });
    return { parts, stale: [...isHeld.keys()].filter((file) => !isHeld[file] && hasWords(listing, file)) };
  }

  async #index(listing: Listing, files: number[], signatures: string[], signal: AbortSignal): Promise<void> {
    if (files.length === 0) return;
    // Once a file's clock has ticked, any write that the read misses changes its signature.
    const waitsMs = files
      .flatMap((file) => listing.entries[file] ?? [])
      .map((entry) => (entry.ctimeMs > Date.now() + 1 ? 0 : settledAtMs(entry) - Date.now()));
    const waitMs = waitsMs.reduce((a, b) => Math.max(a, b));
    if (waitMs > 0) await setTimeout(waitMs, undefined, { signal });

    const { root, cores } = this.#settings;
    const total = files.reduce((sum, file) => sum + costOf(listing, file), 0);
    const isLittle = total < SEARCH_LIMITS.poolBytes;
    const count = isLittle ? 1 : cores * Math.ceil(total / SEARCH_LIMITS.segmentBytes / cores);
    const batches = Array.from({ length: count }, (): tasks.IndexTask => ({ root, files: [] }));
    let spent = 0;
    for (const file of files) {
      batches[Math.floor((spent / total) * count)]?.files.push({
        path: listing.catalog.pathOf(file),
        signature: signatures[file] ?? '',
      });
      spent += costOf(listing, file);
    }
    const segments = isLittle ? batches.map(tasks.indexFiles) : await this.#pool.map('indexFiles', batches, signal);
    for (const segment of segments) this.#store.add(segment);
  }

  /** Rewrites segments that are mostly dead, and joins small ones when there are many. */
  #compact(parts: NamedPart[]): void {
    const isWasteful = ({ live, segment }: NamedPart): boolean => live * 2 <= segment.paths.length;
    const small = parts.filter((part) => !isWasteful(part) && part.segment.postings.length < SMALL_POSTINGS);
    const groups = [
      ...parts.filter(isWasteful).map((part) => [part]),
      small.length > SEARCH_LIMITS.smallSegments ? small : [],
    ];
    for (const group of groups) {
      if (group.some(({ live }) => live > 0)) this.#store.add(mergeParts(group));
      for (const { name } of group) this.#store.remove(name);
    }
  }
}
