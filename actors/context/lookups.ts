import path from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Lookup } from '../../machines/contracts/context.ts';
import { Fault } from '../../machines/contracts/fault.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { fitRows, linesOf, sizeOf } from '../../machines/policy/pack/rows.ts';
import { isWithin } from '../../machines/policy/paths.ts';
import { holdsPrivateKey } from '../../machines/policy/secret-files.ts';
import type { Settings } from '../shared/actor.ts';
import { digest } from '../shared/digest.ts';
import { EvidenceStore } from '../shared/evidence-store.ts';
import { statOf } from '../shared/paths.ts';
import type { Trace } from '../shared/trace.ts';
import { settledAtMs, signatureOf } from '../shared/signature.ts';
import { containedPath, lineWithin, readSource } from './read-source.ts';
import { readShowable } from './search/read-text.ts';

const MATCH_CHARS = 500;

/** Reads and searches, each reused for as long as what it came from is the same. */
export class Lookups {
  readonly #root: string;
  readonly #trace: Trace;
  readonly #evidence: EvidenceStore;
  readonly #answers = new LRUCache<string, Omit<Lookup, 'isReused'>>({ max: LIMITS.reusedLookups });

  constructor(settings: Settings) {
    this.#root = settings.root;
    this.#trace = settings.trace;
    this.#evidence = new EvidenceStore(settings);
  }

  read(request: { path: string; start?: number; end?: number; fresh: boolean }): Promise<Lookup> {
    const { start = 1, end = Infinity, fresh } = request;
    const { path: file, text } = readSource(this.#root, request.path);
    return this.#reusing('read', file, [start, end, digest(text)], fresh, () => {
      const lines = linesOf(text);
      if (start > Math.min(end, lines.length))
        throw new Fault('BAD_OPTION', `The range is empty: ${file} has lines 1 to ${lines.length}.`);
      return lines.slice(start - 1, end).map((line, index) => `${start + index}: ${line}`);
    });
  }

  grep({ text, folder, fresh }: { text: string; folder: string; fresh: boolean }, paths: string[]): Promise<Lookup> {
    const within = containedPath(this.#root, folder);
    if (!statOf(path.join(this.#root, within))) throw new Fault('BAD_OPTION', `${within} does not exist.`);
    const files = within === '.' ? paths : paths.filter((file) => isWithin(file, within));
    const state = digest(files.map((file) => `${file} ${this.#versionOf(file)}`).join('\0'));
    return this.#reusing('grep', within, [text, state], fresh, () => {
      const matches: string[] = [];
      for (const file of files) {
        const content = readShowable(this.#root, file);
        if (!content?.includes(text) || holdsPrivateKey(content)) continue;
        for (const [index, line] of linesOf(content).entries()) {
          if (!line.includes(text)) continue;
          if (matches.length === LIMITS.grepMatches) return [...matches, '(more matches: narrow the search)'];
          matches.push(`${file}:${index + 1}: ${lineWithin(line, MATCH_CHARS)}`);
        }
      }
      return matches;
    });
  }

  #versionOf(file: string): string {
    const stats = statOf(path.join(this.#root, file));
    if (stats && Date.now() < settledAtMs(stats)) return digest(readShowable(this.#root, file) ?? '');
    return stats ? signatureOf(stats) : '';
  }

  async #reusing(
    kind: 'read' | 'grep',
    target: string,
    identity: unknown[],
    fresh: boolean,
    look: () => string[],
  ): Promise<Lookup> {
    const key = digest(JSON.stringify([kind, target, identity]));
    const earlier = fresh ? undefined : this.#answers.get(key);
    const isReused =
      earlier !== undefined && (earlier.evidence === undefined || this.#evidence.holds(earlier.evidence));
    this.#trace.record({ type: 'lookup', kind, path: target, key, isReused });
    if (isReused) return { ...earlier, isReused };
    const rows = look();
    const evidence = sizeOf(rows) > LIMITS.spillChars ? await this.#evidence.put(rows.join('\n')) : undefined;
    const rest = (left: number): string => `(${left} more lines${evidence ? `; all are in ${evidence}` : ''})`;
    const answer = { text: fitRows(rows, LIMITS.spillChars, rest).join('\n'), evidence };
    this.#answers.set(key, answer);
    return { ...answer, isReused: false };
  }
}
