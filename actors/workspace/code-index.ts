import path from 'node:path';
import { LRUCache } from 'lru-cache';
import * as z from 'zod/mini';
import { Outline, type OutlinedFunction, type Script } from '../../machines/contracts/outline.ts';
import type { CodeUse } from '../../machines/contracts/workspace.ts';
import { codeFingerprint, FunctionMatcher } from '../../machines/policy/function-match.ts';
import { digest } from '../shared/digest.ts';
import { readRecord, writeRecord } from '../shared/records.ts';
import { hashFile } from './hash-file.ts';
import type { Pool } from './pool.ts';
import type { OutlineTask } from './pool-tasks.ts';

const CACHED_FUNCTIONS = 500_000;
const CACHED_MATCHERS = 5000;

/** A file with the digest that it is expected to have. */
export interface Content extends OutlineTask {
  digest: string;
}

interface Indexed {
  outline: Outline | null;
  byId: Map<string, OutlinedFunction>;
}

const StoredOutline = z.nullable(Outline);

/** The extension decides how the bytes parse. */
function nameOf({ file, form, digest: bytes }: Content): string {
  return `${bytes}.${form}${path.extname(file)}`;
}

/** Outlines of modules, cached by content in memory and on disk. */
export class CodeIndex {
  readonly #folder: string;
  readonly #pool: Pool;
  readonly #matchers = new LRUCache<string, FunctionMatcher>({ max: CACHED_MATCHERS });
  /** The recorder never changes a file of emitted code. */
  readonly #emittedDigests = new LRUCache<string, string>({
    max: CACHED_MATCHERS,
    memoMethod: (file) => hashFile(file).digest,
  });
  readonly #outlines = new LRUCache<string, Indexed>({
    maxSize: CACHED_FUNCTIONS,
    sizeCalculation: ({ byId }) => byId.size + 1,
  });

  constructor(folder: string, pool: Pool) {
    this.#folder = folder;
    this.#pool = pool;
  }

  async digestAll(modules: { source: Content | undefined; functions: string }[]): Promise<(string | null)[]> {
    await this.#load(modules.flatMap(({ source }) => source ?? []));
    return modules.map(({ source, functions }) => (source ? this.#digest(source, functions) : null));
  }

  async traceAll(modules: { source: Content | undefined; scripts: Script[] }[]): Promise<(CodeUse | null)[]> {
    await this.#load(
      modules.flatMap(({ source, scripts }) =>
        source ? [source, ...scripts.flatMap(({ emitted }) => (emitted ? this.#emittedContent(emitted) : []))] : [],
      ),
    );
    return modules.map(({ source, scripts }) => (source ? this.#trace(source, scripts) : null));
  }

  #emittedContent(file: string): Content {
    return { file, form: 'emitted', digest: this.#emittedDigests.memo(file) };
  }

  #digest(source: Content, functions: string): string | null {
    const indexed = this.#outlines.get(nameOf(source));
    const fingerprint = indexed?.outline && codeFingerprint(indexed.outline.shell, indexed.byId, functions);
    return fingerprint ? digest(fingerprint) : null;
  }

  #trace(source: Content, scripts: Script[]): CodeUse | null {
    const used = new Set<string>();
    for (const script of scripts) {
      const ids = this.#matcher(source, script.emitted)?.used(script);
      if (!ids) return null;
      for (const id of ids) used.add(id);
    }
    const functions = [...used].sort().join(' ');
    const codeDigest = this.#digest(source, functions);
    return codeDigest === null ? null : { functions, digest: codeDigest };
  }

  #matcher(source: Content, emitted: string | undefined): FunctionMatcher | undefined {
    const names = [source, ...(emitted ? [this.#emittedContent(emitted)] : [])].map(nameOf);
    const cached = this.#matchers.get(names.join());
    if (cached) return cached;
    const [written, evaluated] = names.map((name) => this.#outlines.get(name)?.outline);
    if (!written || (emitted && !evaluated)) return undefined;
    const matcher = new FunctionMatcher(written, evaluated ?? written);
    this.#matchers.set(names.join(), matcher);
    return matcher;
  }

  async #load(contents: Content[]): Promise<void> {
    const unparsed: Content[] = [];
    for (const [name, content] of new Map(contents.map((one) => [nameOf(one), one]))) {
      if (this.#outlines.has(name)) continue;
      const stored = readRecord(path.join(this.#folder, name), StoredOutline);
      if (stored === undefined) unparsed.push(content);
      else this.#remember(name, stored);
    }
    for (const [index, parsed] of (await this.#pool.map('outlineFile', unparsed)).entries()) {
      const content = unparsed[index];
      if (!content || !parsed) continue;
      // Filed under what was really parsed: if the file has moved on, the caller's digest finds nothing.
      const name = nameOf({ ...content, digest: parsed.digest });
      writeRecord(path.join(this.#folder, name), parsed.outline ?? null);
      this.#remember(name, parsed.outline ?? null);
    }
  }

  #remember(name: string, outline: Outline | null): void {
    this.#outlines.set(name, { outline, byId: new Map(outline?.functions.map((fn) => [fn.id, fn])) });
  }
}
