import * as z from 'zod/mini';
import { Strings } from '../../machines/contracts/bulk.ts';
import { inputKey } from '../../machines/contracts/inputs.ts';
import { digest, digestOfList } from '../shared/digest.ts';
import { readRecord, writeRecord } from '../shared/records.ts';
import { firstMoved, Marks, marksFor } from './marks.ts';
import type { Reading } from './readings.ts';
import type { Snapshot } from './snapshot.ts';

const List = z.object({ id: z.string(), keys: Strings, digests: Strings });
type List = z.infer<typeof List>;
const Marked = z.object({ id: z.string(), marks: Marks });
type Marked = z.infer<typeof Marked>;

/** A summary whose inputs were all found to be as listed. */
export interface Holding extends Reading {
  /** Where its marks answered for them, so that the snapshot has not seen them one by one. */
  unseen?: () => Map<string, string>;
}

const HOLDS = 'holds';

/**
 * Lets one input, `summary:NAME ID`, stand for thousands. A work tree keeps the latest list of each name, and its marks
 * beside it: while those are in place, the list is not even read.
 */
export class Summaries {
  readonly #root: string;
  readonly #stem: string;
  readonly #marked = new Map<string, Marked | undefined>();

  /** `stem` starts the path of each of its files. */
  constructor(root: string, stem: string) {
    this.#root = root;
    this.#stem = stem;
  }

  /** The input that holds just when all of these do. */
  async keep(title: string, keys: string[], digests: string[], snapshot: Snapshot): Promise<Record<string, string>> {
    const name = digest(title);
    const list = { id: digest(digestOfList(keys) + digestOfList(digests)), keys, digests };
    writeRecord(this.#fileOf(name, 'list'), list);
    await this.#compareAndMark(name, list, snapshot);
    return { [inputKey('summary', `${name} ${list.id}`)]: HOLDS };
  }

  /** Undefined where an input has changed, or the list is gone. */
  async read(subject: string, snapshot: Snapshot): Promise<Holding | undefined> {
    const [name = '', id = ''] = subject.split(' ');
    const marks = this.#marksOf(name, id);
    const moved = marks && firstMoved(this.#root, marks);
    if (marks && moved === undefined) {
      if (!areAsListed(await snapshot.observe(marks.rest.keys), marks.rest.digests)) return undefined;
      let listed: Map<string, string> | undefined;
      return { digest: HOLDS, changedAtMs: marks.newestMs, unseen: () => (listed ??= this.#digestsOf(name, id)) };
    }
    const list = this.#listOf(name, id);
    if (!list) return undefined;
    // It is most often an edit, which settles the matter.
    const suspect = inputKey('file', moved ?? '');
    const was = list.digests[list.keys.indexOf(suspect)];
    if (was !== undefined && !areAsListed(await snapshot.observe([suspect]), [was])) return undefined;
    return (await this.#compareAndMark(name, list, snapshot)) ? { digest: HOLDS, changedAtMs: 0 } : undefined;
  }

  async #compareAndMark(name: string, { id, keys, digests }: List, snapshot: Snapshot): Promise<boolean> {
    const readings = await snapshot.observe(keys);
    if (!areAsListed(readings, digests)) return false;
    const marks = marksFor(this.#root, keys, readings, snapshot.provenance);
    if (marks) {
      this.#marked.set(name, { id, marks });
      writeRecord(this.#fileOf(name, 'marks'), { id, marks });
    }
    return true;
  }

  #marksOf(name: string, id: string): Marks | undefined {
    if (this.#marked.get(name)?.id !== id) this.#marked.set(name, readRecord(this.#fileOf(name, 'marks'), Marked));
    const marked = this.#marked.get(name);
    return marked?.id === id ? marked.marks : undefined;
  }

  #listOf(name: string, id: string): List | undefined {
    const list = readRecord(this.#fileOf(name, 'list'), List);
    return list?.id === id ? list : undefined;
  }

  #digestsOf(name: string, id: string): Map<string, string> {
    const list = this.#listOf(name, id);
    if (!list) throw new Error('The files and the state folder both changed during the check.');
    return new Map(list.keys.map((key, index) => [key, list.digests[index] ?? '']));
  }

  #fileOf(name: string, part: 'list' | 'marks'): string {
    return `${this.#stem}.${name}.${part}`;
  }
}

function areAsListed(readings: Reading[], digests: string[]): boolean {
  return readings.every((reading, index) => reading.digest === digests[index]);
}
