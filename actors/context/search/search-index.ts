import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Corpus } from '../../../machines/policy/search/corpus.ts';
import type { History } from '../../../machines/policy/search/history.ts';
import { SEARCH_LIMITS } from '../../../machines/policy/search/limits.ts';
import type { Settings } from '../../shared/actor.ts';
import { digest } from '../../shared/digest.ts';
import type { Governor } from '../../shared/lease.ts';
import { Pool } from '../../shared/pool.ts';
import { settledAtMs } from '../../shared/signature.ts';
import { takingTurns } from '../../shared/turns.ts';
import { CommitLog } from './commit-log.ts';
import { IndexStore } from './index-store.ts';
import * as tasks from './index-tasks.ts';
import { costOf, hasWords, type Listing } from './listing.ts';

export interface Updated {
  corpus: Corpus;
  history: History | undefined;
  indexed: number;
}

/** The persistent index of one root. */
export class SearchIndex {
  readonly #settings: Settings;
  readonly #store: IndexStore;
  readonly #log: CommitLog;
  readonly #pool: Pool<typeof tasks>;
  readonly #inTurn = takingTurns();
  #current: { listing: Listing; corpus: Corpus } | undefined;

  constructor(settings: Settings, governor: Governor) {
    const { stateFolder, root, cores } = settings;
    this.#settings = settings;
    this.#store = new IndexStore(path.join(stateFolder, 'index', digest(root)));
    this.#log = new CommitLog(settings);
    this.#pool = new Pool(settings, governor, {
      bundle: 'index-tasks.js',
      threads: cores,
      lease: { class: 'IO_HEAVY', width: cores },
    });
  }

  /** One at a time, so that no file is indexed twice. */
  update(listing: Listing, signal: AbortSignal): Promise<Updated> {
    return this.#inTurn(async () => {
      const [history, files] = await Promise.all([
        this.#log.read(listing.catalog, signal),
        this.#update(listing, signal),
      ]);
      return { ...files, history };
    });
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  async #update(listing: Listing, signal: AbortSignal): Promise<Omit<Updated, 'history'>> {
    signal.throwIfAborted();
    if (this.#current?.listing === listing) return { corpus: this.#current.corpus, indexed: 0 };
    const signatures = listing.entries.map(({ signature }) => signature);
    this.#store.load();
    const locate = (name: string, signature: string): number | undefined => {
      const file = listing.catalog.fileAt(name);
      return file !== undefined && signatures[file] === signature ? file : undefined;
    };
    const { isFilled } = this.#store.match(signatures.length, locate);
    const stale = [...signatures.keys()].filter((file) => !isFilled[file] && hasWords(listing, file));
    await this.#index(listing, stale, signatures, signal);
    const corpus = new Corpus(this.#store.settle(signatures.length, locate), signatures.length);
    this.#current = { listing, corpus };
    return { corpus, indexed: stale.length };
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
}
