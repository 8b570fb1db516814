import type { Stats } from 'node:fs';
import { Strings } from '../../machines/contracts/bulk.ts';
import { statOf } from '../shared/paths.ts';
import { readRecord, writeRecord } from '../shared/records.ts';
import { hasCoarseClock, settledAtMs, signatureOf } from '../shared/signature.ts';
import { hashFile, type HashedFile } from './hash-file.ts';
import type { Pool } from './pool.ts';
import { readDir, type Reading } from './readings.ts';

/** Below this, starting a pool thread costs more than the hashing. */
const POOL_WORTH_BYTES = 24 * 1024 * 1024;
/** Opening a file costs about as much as hashing this many bytes. */
const BYTES_PER_OPEN = 16 * 1024;
/** Until this much has been hashed, that is quicker than loading the stored hashes. */
const STORE_WORTH_BYTES = 1024 * 1024;
const FILES_PER_TASK = 256;
/** Entries that a run did not use are dropped once they outnumber the used ones by this much. */
const SPARE_ENTRIES = 20_000;

interface Entry {
  signature: string;
  digest: string;
  isUsed: boolean;
}

/** Hashes of one work tree's files and listings, trusted while size, mtime, ctime and inode are the same. */
export class FileHashes {
  readonly #store: string;
  readonly #pool: Pool;
  readonly #entries = new Map<string, Entry>();
  #isDirty = false;
  #isLoaded = false;
  #costUnloaded = 0;

  constructor(store: string, pool: Pool) {
    this.#store = store;
    this.#pool = pool;
  }

  /** `files` maps the absolute path of each regular file to its stats. */
  async hash(files: Map<string, Stats>): Promise<Map<string, HashedFile>> {
    this.#loadIfWorth(files);
    const hashed = new Map<string, HashedFile>();
    const unknown: string[] = [];
    let cost = 0;
    for (const [file, stats] of files) {
      const entry = this.#entries.get(file);
      if (entry?.signature === signatureOf(stats)) {
        entry.isUsed = true;
        hashed.set(file, { digest: entry.digest, changedAtMs: stats.ctimeMs });
      } else {
        unknown.push(file);
        cost += stats.size + BYTES_PER_OPEN;
      }
    }
    const results = cost < POOL_WORTH_BYTES ? unknown.map(hashFile) : await this.#hashOnPool(unknown);
    for (const [index, result] of results.entries()) {
      const file = unknown[index] ?? '';
      hashed.set(file, result);
      if (result.signature === undefined) continue;
      this.#entries.set(file, { signature: result.signature, digest: result.digest, isUsed: true });
      this.#isDirty = true;
    }
    return hashed;
  }

  /** As `readDir`. A linter looks into a thousand installed folders, and a listing costs several times a `stat`. */
  list(folder: string): Reading {
    const startedAtMs = Date.now();
    const stats = statOf(folder);
    // A file system with coarse times may not keep those of folders at all.
    if (!stats?.isDirectory() || hasCoarseClock(stats)) return readDir(folder);
    const [name, signature] = [`${folder}/`, signatureOf(stats)];
    const entry = this.#entries.get(name);
    if (entry?.signature === signature) {
      entry.isUsed = true;
      return { digest: entry.digest, changedAtMs: stats.ctimeMs };
    }
    const reading = readDir(folder);
    if (reading.changedAtMs === stats.ctimeMs && settledAtMs(stats) <= startedAtMs) {
      this.#entries.set(name, { signature, digest: reading.digest, isUsed: true });
      this.#isDirty = true;
    }
    return reading;
  }

  save(): void {
    if (!this.#isDirty || !this.#isLoaded) return;
    this.#isDirty = false;
    const unused = [...this.#entries].filter(([, entry]) => !entry.isUsed);
    if (unused.length * 2 > this.#entries.size + SPARE_ENTRIES) for (const [file] of unused) this.#entries.delete(file);
    const stored = [...this.#entries].flatMap(([file, { signature, digest }]) => [file, signature, digest]);
    writeRecord(this.#store, stored);
  }

  #loadIfWorth(files: Map<string, Stats>): void {
    if (this.#isLoaded) return;
    for (const [file, { size }] of files) if (!this.#entries.has(file)) this.#costUnloaded += size + BYTES_PER_OPEN;
    if (this.#costUnloaded < STORE_WORTH_BYTES) return;
    this.#isLoaded = true;
    // Path, signature and digest, in turn.
    const stored = readRecord(this.#store, Strings) ?? [];
    for (let index = 0; index < stored.length; index += 3) {
      const file = stored[index] ?? '';
      if (this.#entries.has(file)) continue;
      this.#entries.set(file, { signature: stored[index + 1] ?? '', digest: stored[index + 2] ?? '', isUsed: false });
    }
  }

  async #hashOnPool(files: string[]): Promise<HashedFile[]> {
    const batches = Array.from({ length: Math.ceil(files.length / FILES_PER_TASK) }, (_, index) =>
      files.slice(index * FILES_PER_TASK, (index + 1) * FILES_PER_TASK),
    );
    return (await this.#pool.map('hashFiles', batches)).flat();
  }
}
