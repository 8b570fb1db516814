import { readFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { diffArrays } from 'diff';
import type { Brief } from '../../machines/contracts/advisor.ts';
import { MATERIAL } from '../../machines/policy/advisor/bounds.ts';
import { baseName } from '../../machines/policy/paths.ts';
import { printable } from '../../machines/policy/wording.ts';
import type { Settings } from '../shared/actor.ts';
import { sendable } from '../shared/containment.ts';
import type { EarlierRules } from '../shared/ignore-rules.ts';
import { statOf } from '../shared/paths.ts';
import type { Redactor } from '../shared/redactor.ts';
import { blobsOf, textOf, withheldLines, type Blobs } from './past.ts';

/** `lines` are redacted, and keep their numbers. Undefined where there is no such file. */
export type Source = { path: string; lines: string[] | undefined } | { refusal: string };

interface Past {
  blobs: Blobs;
  withheld: string[];
  rules: EarlierRules;
}

const linesOf = (text: string): string[] => text.replace(/^\uFEFF/, '').split(/\r?\n/);

/** A secret of several lines leaves one marker. Blank lines take the place of the rest. */
function realigned(original: string[], redacted: string[]): string[] {
  const parts = original.length !== redacted.length && diffArrays(original, redacted, { timeout: MATERIAL.diffMs });
  if (!parts) return redacted;
  let owed = 0;
  return parts.flatMap(({ added, removed, value }) => {
    if (added || removed) {
      owed += removed ? value.length : -value.length;
      return added ? value : [];
    }
    const blanks = Array<string>(Math.max(0, owed)).fill('');
    owed -= blanks.length;
    return [...blanks, ...value];
  });
}

/**
 * The only way by which the repository's text reaches a message. Each text is redacted as a whole, before any line is
 * picked from it: a part of a secret is harder to tell than the secret.
 */
export class Outbound {
  readonly #settings: Settings;
  readonly #redactor: Redactor;
  readonly #changed: Set<string>;
  readonly #blobs: Blobs;
  readonly #withheld: Set<string>;
  readonly #rules: EarlierRules;

  private constructor(settings: Settings, redactor: Redactor, changed: string[], past: Past) {
    this.#settings = settings;
    this.#redactor = redactor;
    this.#changed = new Set(changed);
    this.#blobs = past.blobs;
    this.#withheld = new Set(past.withheld);
    this.#rules = past.rules;
  }

  static async open(settings: Settings, redactor: Redactor, brief: Brief, signal: AbortSignal): Promise<Outbound> {
    const changed = [...new Set([...brief.changed, ...brief.uncommitted])];
    const trees = changed.length > 0 ? [...new Set([brief.baseline, brief.head])] : [];
    const versions = await Promise.all(trees.map((tree) => blobsOf(settings.root, tree, signal)));
    const withheld = await Promise.all(versions.map((blobs) => withheldLines(settings, blobs, changed, signal)));
    // An agent that overwrites a .gitignore does not make what it hid sendable.
    const rules: EarlierRules = [];
    for (const file of changed.filter((name) => baseName(name) === '.gitignore')) {
      for (const blobs of versions) rules.push([file, (await textOf(settings.root, blobs.get(file), signal)) ?? '']);
    }
    return new Outbound(settings, redactor, changed, {
      blobs: versions[0] ?? new Map(),
      withheld: withheld.flat(),
      rules,
    });
  }

  text(text: string): string {
    return printable(stripVTControlCharacters(this.#redactor.redact(text)));
  }

  /** Of a program. Paths in it become relative to the root. */
  output(text: string): string[] {
    const { root } = this.#settings;
    const redacted = this.text(text).replaceAll(`${pathToFileURL(root).href}/`, '');
    const parts = redacted.split(`${root}${path.sep}`);
    const relative = parts.reduce((sum, part) => sum + (/[\w.]$/.test(sum.slice(-1)) ? root + path.sep : '') + part);
    return linesOf(relative.trimEnd());
  }

  /** Of a log that the verifier wrote. */
  log(file: string): string[] {
    const stats = statOf(file);
    if (!stats?.isFile()) return [];
    return stats.size > MATERIAL.logBytes ? ['[too long to send]'] : this.output(readFileSync(file, 'utf8'));
  }

  async files(targets: string[], signal: AbortSignal): Promise<Source[]> {
    return (await sendable(this.#settings, targets, signal, this.#rules)).map((one) =>
      'path' in one ? this.#read(one.path) : one,
    );
  }

  /** As it was at the baseline. For a path that `files` has given. */
  async earlier(file: string, signal: AbortSignal): Promise<string[] | undefined> {
    const text = await textOf(this.#settings.root, this.#blobs.get(file), signal);
    return text === undefined ? undefined : this.#lines(text);
  }

  #read(file: string): Source {
    const absolute = path.join(this.#settings.root, file);
    const stats = statOf(absolute);
    if (!stats) return { path: file, lines: undefined };
    const refuse = (why: string): Source => ({ refusal: `${JSON.stringify(file)} ${why}.` });
    if (!stats.isFile()) return refuse('is not a file');
    if (stats.size > MATERIAL.fileBytes) return refuse('is too large');
    let text: string;
    try {
      text = readFileSync(absolute, 'utf8');
    } catch {
      return refuse('cannot be read');
    }
    if (text.includes('\0')) return refuse('is not text');
    const isMoved = this.#changed.has(file) && linesOf(text).some((line) => this.#withheld.has(line.trim()));
    return isMoved ? refuse('holds lines of a file that is never sent') : { path: file, lines: this.#lines(text) };
  }

  #lines(text: string): string[] {
    const whole = text.replace(/\r?\n$/, '');
    return realigned(linesOf(whole), linesOf(this.text(whole)));
  }
}
