import path from 'node:path';
import { LRUCache } from 'lru-cache';
import * as z from 'zod/mini';
import { Outline, type OutlinedFunction, type Script } from '../../machines/contracts/outline.ts';
import type { UsedCode } from '../../machines/contracts/receipt.ts';
import type { Claim, CodeUse, Proviso } from '../../machines/contracts/workspace.ts';
import { NO_PROVISO, provisoOfEdit } from '../../machines/policy/reach/edit-reach.ts';
import { joinReads, readerOfExports, type ExportReader } from '../../machines/policy/reach/export-reads.ts';
import { codeFingerprint, FunctionMatcher } from '../../machines/policy/reach/function-match.ts';
import { loadingOf } from '../../machines/policy/reach/load-reach.ts';
import { provisosHold, type RanModule } from '../../machines/policy/reach/provisos.ts';
import { digest } from '../shared/digest.ts';
import { toPosix } from '../shared/paths.ts';
import { readRecord, writeRecord } from '../shared/records.ts';
import { hashFile } from './hash-file.ts';
import { surveyLoads, type SurveySources } from './load-survey.ts';
import type { Pool } from './pool.ts';
import type { OutlineTask } from './pool-tasks.ts';

declare const POLICY_VERSION: string;

const CACHED_FUNCTIONS = 500_000;
const CACHED_MATCHERS = 5000;
const CACHED_ANSWERS = 2000;

/** A file with the digest that it is expected to have. */
export interface Content extends OutlineTask {
  digest: string;
}

interface Indexed {
  outline: Outline | null;
  byId: Map<string, OutlinedFunction>;
}

/** The current snapshot. */
export interface View extends Pick<SurveySources, 'observe'> {
  sourcesOf(paths: string[]): Promise<(Content | undefined)[]>;
}

interface Matcher {
  functions: FunctionMatcher;
  reads: ExportReader;
}

const StoredOutline = z.nullable(Outline);

/** The extension decides how the bytes parse, and the build what is made of them. */
function nameOf({ file, form, digest: bytes }: Content): string {
  return `${bytes}.${POLICY_VERSION.slice(0, 8)}.${form}${path.extname(file)}`;
}

/** Outlines of modules, cached by content in memory and on disk. */
export class CodeIndex {
  readonly #folder: string;
  readonly #pool: Pool;
  readonly #matchers = new LRUCache<string, Matcher>({ max: CACHED_MATCHERS });
  /** Most tests use a module in one of a few ways, and each is asked about before a run and again after it. */
  readonly #answers = new LRUCache<string, { proviso: Proviso | null }>({ max: CACHED_ANSWERS });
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

  async compareAll(modules: { source: Content | undefined; used: UsedCode }[]): Promise<(Proviso | null)[]> {
    await this.#load(modules.flatMap(({ source }) => source ?? []));
    return modules.map(({ source, used }) => {
      if (!source) return null;
      const way = `${nameOf(source)} ${JSON.stringify(used)}`;
      const answer = this.#answers.get(way) ?? { proviso: this.#compare(source, used) };
      // A file that moved before it was parsed has no outline, which says nothing of its text.
      if (this.#outlines.has(nameOf(source))) this.#answers.set(way, answer);
      return answer.proviso;
    });
  }

  async checkAll(claims: Claim[], view: View): Promise<{ newModules: (string[] | null)[]; keys: string[] }> {
    const sources = new Map<string, Content | undefined>();
    const read = async (paths: string[]): Promise<(Content | undefined)[]> => {
      const found = await view.sourcesOf(paths);
      for (const [index, file] of paths.entries()) sources.set(file, found[index]);
      await this.#load(found.flatMap((source) => source ?? []));
      return found;
    };
    await read([...new Set(claims.flatMap(({ code, otherModules }) => [...Object.keys(code), ...otherModules]))]);
    const survey = await surveyLoads(claims, {
      observe: (keys) => view.observe(keys),
      modulesAt: async (paths) =>
        (await read(paths)).map(
          (source) => source && { digest: source.digest, parts: this.#stored(source)?.outline?.parts },
        ),
    });
    // Only the files inside the project are named from its root, and an import may lead in or out.
    const placeOf = (file: string): string => toPosix(sources.get(file)?.file ?? file);
    const inPlay = (file: string, used?: UsedCode): RanModule | undefined => {
      const source = sources.get(file);
      const outline = source && this.#stored({ ...source, digest: used?.[0] ?? source.digest })?.outline;
      return outline ? { path: placeOf(file), outline, used } : undefined;
    };
    const newModules = claims.map((claim) => {
      const loading = loadingOf(claim, survey);
      if (!loading) return null;
      const modules = [
        ...Object.entries(claim.code).map(([file, used]) => inPlay(file, used)),
        ...claim.otherModules.filter((file) => !file.endsWith('.json')).map((file) => inPlay(file)),
      ];
      const terms = [...claim.terms, ...loading.terms].map((term) => ({ ...term, path: placeOf(term.path) }));
      return modules.every((module) => module !== undefined) && provisosHold(terms, modules)
        ? loading.newModules
        : null;
    });
    return { newModules, keys: survey.keys };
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

  #compare(source: Content, used: UsedCode): Proviso | null {
    const [bytes, functions, was] = used;
    if (this.#digest(source, functions) === was) return NO_PROVISO;
    // The text that the test ran is gone. Its outline is known only if it is still in the cache.
    const earlier = { ...source, digest: bytes };
    const [before, after] = [earlier, source].map((content) => this.#stored(content)?.outline);
    if (!before || !after || this.#digest(earlier, functions) !== was) return null;
    return provisoOfEdit(before, after, used) ?? null;
  }

  #trace(source: Content, scripts: Script[]): CodeUse | null {
    const used = new Set<string>();
    const reads: (string[] | undefined)[] = [];
    for (const script of scripts) {
      const matcher = this.#matcher(source, script.emitted);
      const ids = matcher?.functions.used(script);
      if (!ids) return null;
      for (const id of ids) used.add(id);
      reads.push(matcher?.reads(script));
    }
    const functions = [...used].sort().join(' ');
    const codeDigest = this.#digest(source, functions);
    return codeDigest === null ? null : { functions, digest: codeDigest, reads: joinReads(reads) };
  }

  #matcher(source: Content, emitted: string | undefined): Matcher | undefined {
    const names = [source, ...(emitted ? [this.#emittedContent(emitted)] : [])].map(nameOf);
    const key = [source.file, ...names].join();
    const cached = this.#matchers.get(key);
    if (cached) return cached;
    const [written, evaluated] = names.map((name) => this.#outlines.get(name)?.outline);
    if (!written || (emitted && !evaluated)) return undefined;
    const matcher = {
      functions: new FunctionMatcher(written, evaluated ?? written),
      reads: readerOfExports(toPosix(source.file), written, evaluated ?? written),
    };
    this.#matchers.set(key, matcher);
    return matcher;
  }

  #stored(content: Content): Indexed | undefined {
    const name = nameOf(content);
    const stored = this.#outlines.has(name) ? undefined : readRecord(path.join(this.#folder, name), StoredOutline);
    if (stored !== undefined) this.#remember(name, stored);
    return this.#outlines.get(name);
  }

  async #load(contents: Content[]): Promise<void> {
    const distinct = new Map(contents.map((one) => [nameOf(one), one]));
    const unparsed = [...distinct.values()].filter((content) => !this.#stored(content));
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
