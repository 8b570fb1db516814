import { mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { getNodeValue, type JSONPath, type Node } from 'jsonc-parser/lib/esm/main.js';
import writeFileAtomic from 'write-file-atomic';
import { statOf } from '../../../actors/shared/paths.ts';
import { readJsonObject } from '../../../actors/shared/read-json-object.ts';
import { Fault } from '../../../machines/contracts/fault.ts';
import { append, isBare, nodeAt, remove } from './json-edits.ts';

const BOM = '\uFEFF';
const EMPTY = '{}\n';

/** A host's settings, edited in place: all that is not ours stays byte for byte. */
export class SettingsFile {
  readonly path: string;
  /** `ues init` has made it, or is making it. */
  readonly isOurs: boolean;
  readonly #original: Buffer | undefined;
  readonly #encoding: 'utf8' | 'utf16le';
  readonly #mark: string;
  readonly #before: string;
  #text: string;

  constructor(file: string, wasMade = false) {
    const read = readJsonObject(file);
    if (read && 'problem' in read) throw new Fault('BAD_OPTION', `${read.problem} Nothing was changed.`);
    this.path = file;
    this.#original = read && readFileSync(file);
    this.isOurs = wasMade || !read;
    this.#encoding = this.#original?.[0] === 0xff ? 'utf16le' : 'utf8';
    const whole = this.#original?.toString(this.#encoding) ?? '';
    this.#mark = whole.startsWith(BOM) ? BOM : '';
    const text = whole.slice(this.#mark.length);
    this.#text = this.#before = nodeAt(text, []) ? text : `${text}${/[^\n]$/.test(text) ? '\n' : ''}${EMPTY}`;
  }

  get isChanged(): boolean {
    return this.#text !== this.#before;
  }

  valueAt(at: JSONPath): unknown {
    const node = nodeAt(this.#text, at);
    return node && JSON.parse(JSON.stringify(getNodeValue(node)));
  }

  /** Empty where there is no list. */
  listAt(at: JSONPath): unknown[] {
    const value = this.valueAt(at);
    return Array.isArray(value) ? value : [];
  }

  /** For a key that is not there yet. */
  put(at: string[], value: unknown): void {
    const [parent, key = ''] = [at.slice(0, -1), at.at(-1)];
    const container = this.#expect(parent, 'object');
    if (container) this.#text = append(this.#text, container, value, key);
    else this.put(parent, { [key]: value });
  }

  push(at: string[], item: unknown): void {
    const list = this.#expect(at, 'array');
    if (list) this.#text = append(this.#text, list, item);
    else this.put(at, [item]);
  }

  /** Takes with it each list and object that it leaves bare. */
  drop(at: JSONPath): void {
    const node = nodeAt(this.#text, at);
    if (!node || at.length === 0) return;
    this.#text = remove(this.#text, node);
    const parent = nodeAt(this.#text, at.slice(0, -1));
    if (parent && isBare(this.#text, parent)) this.drop(at.slice(0, -1));
  }

  /** A file of ours that is left with nothing is removed, unless it is a link. */
  save(): void {
    const goes = this.isOurs && this.#text === EMPTY && !statOf(this.path, 'keep')?.isSymbolicLink();
    this.#write(goes ? undefined : Buffer.from(this.#mark + this.#text, this.#encoding));
  }

  restore(): void {
    this.#write(this.#original);
  }

  #expect(at: string[], type: 'object' | 'array'): Node | undefined {
    const node = nodeAt(this.#text, at);
    if (node && node.type !== type)
      throw new Fault('BAD_OPTION', `${this.path}: "${at.join('.')}" must be an ${type}. Nothing was changed.`);
    return node;
  }

  #write(bytes: Buffer | undefined): void {
    const folder = path.dirname(this.path);
    mkdirSync(folder, { recursive: true });
    if (bytes) return writeFileAtomic.sync(this.path, bytes);
    rmSync(this.path, { force: true });
    if (readdirSync(folder).length === 0 && !statOf(folder, 'keep')?.isSymbolicLink()) rmdirSync(folder);
  }
}
