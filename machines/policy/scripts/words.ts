import type { Variables } from './project.ts';

/** A word after quote removal and variable expansion, and before glob expansion. */
export interface Word {
  text: string;
  /** Shell text that gives this word. */
  source: string;
  /** Present where the shell would expand it. Quoted characters are escaped with a backslash. */
  glob?: string;
}

const PIECE = /'([^']*)'|"((?:\\[^]|[^"\\])*)"|\\([^])|\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})|([^])/g;
const IN_DOUBLE_QUOTES = /\\([$`"\\\n])|\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})/g;
export const ASSIGNMENT = /^([A-Za-z_]\w*)=([^]*)$/;

export function quote(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export function literal(text: string): Word {
  return { text, source: quote(text) };
}

export function shellText(words: Word[]): string {
  return words.map((word) => word.source).join(' ');
}

export function textsOf(words: Word[]): string[] {
  return words.map((word) => word.text);
}

/** An unquoted variable may give no word, or several. */
export function expandWord(raw: string, env: Variables, splitsFields = true): Word[] {
  const fields: { text: string; pattern: string; source: string }[] = [];
  let isOpen = false;
  const append = (text: string, isQuoted: boolean): void => {
    const field = (isOpen ? fields.pop() : undefined) ?? { text: '', pattern: '', source: '' };
    const isActive = !isQuoted && /^[\w*?[\]{}!,./-]+$/.test(text);
    fields.push({
      text: field.text + text,
      pattern: field.pattern + (isQuoted ? text.replace(/[*?[\]{}\\]/g, '\\$&') : text),
      source: field.source + (isActive ? text : quote(text)),
    });
    isOpen = true;
  };
  const valueOf = (name = ''): string => (Object.hasOwn(env, name) ? (env[name] ?? '') : '');
  const inQuotes = (_: string, escaped?: string, name?: string, braced?: string): string =>
    escaped?.replace('\n', '') ?? valueOf(name ?? braced);

  for (const [, single, double, escaped, name, braced, plain] of raw.matchAll(PIECE)) {
    if (single !== undefined) append(single, true);
    else if (double !== undefined) append(double.replace(IN_DOUBLE_QUOTES, inQuotes), true);
    else if (escaped !== undefined) append(escaped.replace('\n', ''), true);
    else if (plain !== undefined) append(plain, false);
    else if (!splitsFields) append(valueOf(name ?? braced), true);
    else {
      for (const [index, part] of valueOf(name ?? braced)
        .split(/[ \t\n]+/)
        .entries()) {
        if (index > 0) isOpen = false;
        if (part) append(part, false);
      }
    }
  }
  return fields.map(({ text, pattern, source }) => {
    const isGlob = /[*?]|\[.+\]|\{.*(,|\.\.).*\}/.test(pattern.replace(/\\[^]/g, '_'));
    // The gate's variables may differ from those in force here, so a variable is written out as its value.
    if (!raw.includes('$')) return isGlob ? { text, source: raw, glob: pattern } : { text, source: raw };
    return isGlob ? { text, source, glob: pattern } : literal(text);
  });
}

/** A simple command's leading assignments, and the words after them. */
export function expandCommand(raws: string[], env: Variables): { assigned: Variables; words: Word[] } {
  const assigned: Variables = {};
  let count = 0;
  for (const raw of raws) {
    const [, name, value = ''] = ASSIGNMENT.exec(raw) ?? [];
    if (!name) break;
    assigned[name] = expandWord(value, { ...env, ...assigned }, false)[0]?.text ?? '';
    count++;
  }
  return { assigned, words: raws.slice(count).flatMap((raw) => expandWord(raw, env)) };
}

/** Drops `flags` in both forms, and the next word too for `--flag value` where the flag matches `takingValue`. */
export function withoutFlags(words: Word[], flags: RegExp, takingValue?: RegExp): Word[] {
  const kept: Word[] = [];
  let valueMayFollow = false;
  for (const word of words) {
    const isValue = valueMayFollow && !word.text.startsWith('-');
    const name = word.text.replace(/=[^]*/, '');
    const takesValue = takingValue?.test(name) ?? false;
    valueMayFollow = takesValue && name === word.text;
    if (!isValue && !takesValue && !flags.test(name)) kept.push(word);
  }
  return kept;
}

export function flagValue(words: Word[], flag: RegExp): string | undefined {
  const index = words.findLastIndex((word) => flag.test(word.text.replace(/=[^]*/, '')));
  return index < 0 ? undefined : (/=([^]*)/.exec(words[index]?.text ?? '')?.[1] ?? words[index + 1]?.text ?? '');
}
