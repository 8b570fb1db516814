// The words of a text that there is cause to take for names in the code.
import { languageOf } from './languages.ts';
import { SEARCH_LIMITS } from './limits.ts';
import { isFiller, isShortTask, isTaskWord, linesOfTask } from './task-text.ts';

export interface NamedSymbol {
  name: string;
  /** What stood before its dot. */
  owner: string | undefined;
  /** `shape`: no English word looks like it. `marked`: the text says that it is code. `bare`: it is only a word. */
  cause: 'shape' | 'marked' | 'bare';
}

const CAUSES = ['shape', 'marked', 'bare'];
const CHAIN = /[A-Za-z_$][\w$]*(?:(?:\.|::|#|->)[A-Za-z_$][\w$]*)*/g;
const SHAPED = /[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z\d]_+[A-Za-z\d]|^_[a-z]/;
const NOUN = 'function|method|class|type|interface|struct|enum|trait|constant|component|hook|helper|macro|decorator';
const NOUN_AFTER = new RegExp(`^ (?:${NOUN})\\b`);
const NOUN_BEFORE = new RegExp(`\\b(?:${NOUN}) $`, 'i');
const PATH = /[\w.@~:-]*[/\\][\w./\\@~:%#?=&-]*/g;

/** camelCase, snake_case and the like: no English word looks so. */
export function isShaped(name: string): boolean {
  return SHAPED.test(name);
}

function causeOf(
  name: string,
  before: string,
  after: string,
  place: 'prose' | 'quoted' | 'pasted',
): NamedSymbol['cause'] | undefined {
  if (isShaped(name)) return 'shape';
  if (place === 'pasted' || name.length < 2) return undefined;
  if (place === 'quoted' || /^\((?!s\))/.test(after)) return 'marked';
  if (isFiller(name)) return undefined;
  const isCapitalised = /^[A-Z]/.test(name);
  if (NOUN_AFTER.test(after) && (isCapitalised || /\bthe $/i.test(before))) return 'marked';
  if (NOUN_BEFORE.test(before) && isCapitalised) return 'marked';
  return name.length > 2 && !isTaskWord(name) ? 'bare' : undefined;
}

function symbolsInSpan(span: string, place: 'prose' | 'quoted' | 'pasted'): NamedSymbol[] {
  const symbols: NamedSymbol[] = [];
  for (const { 0: chain, index } of span.matchAll(CHAIN)) {
    if (chain.length > SEARCH_LIMITS.definitionChars || (languageOf(chain) && span[index + chain.length] !== '('))
      continue;
    const names = chain.split(/\.|::|#|->/);
    const before = span.slice(Math.max(0, index - 12), index);
    const after = span.slice(index + chain.length, index + chain.length + 12);
    for (const [position, name] of names.entries()) {
      const isLast = position === names.length - 1;
      // Of a quoted expression, the arguments and variables are the writer's own.
      const isSubject =
        place !== 'quoted' || /^[A-Z]/.test(name) || (isLast && (chain === span || after.startsWith('(')));
      const owner = names[position - 1] ?? (before.endsWith(').') ? '' : undefined);
      const cause = causeOf(name, before, isLast ? after : '', isSubject ? place : 'pasted');
      const isMember = cause === 'bare' && /^[A-Z]/.test(names[0] ?? '') && names.length > 1;
      if (cause) symbols.push({ name, owner, cause: isMember ? 'marked' : cause });
    }
  }
  return symbols;
}

/** The surest first. */
export function symbolsIn(text: string, repositoryFiles: number): NamedSymbol[] {
  const symbols: NamedSymbol[] = [];
  const lines = linesOfTask(text);
  for (const { text: line, kind } of lines) {
    // A frame's function is as likely a library's, and its path says more.
    if (kind === 'frame') continue;
    const words = line.replace(/\S+/g, (word) =>
      word.length > SEARCH_LIMITS.definitionChars ? '' : word.replace(PATH, ' '),
    );
    if (kind === 'pasted') symbols.push(...symbolsInSpan(words, 'pasted'));
    else
      symbols.push(...words.split(/`+/).flatMap((span, index) => symbolsInSpan(span, index % 2 ? 'quoted' : 'prose')));
  }
  const isSmall = isShortTask(text) && repositoryFiles <= SEARCH_LIMITS.smallRepositoryFiles;
  const mayBeBare = new Set(isSmall ? lines[0]?.text.match(/[\w$]+/g) : []);
  const surest = new Map<string, NamedSymbol>();
  for (const symbol of symbols.sort((a, b) => CAUSES.indexOf(a.cause) - CAUSES.indexOf(b.cause))) {
    if (!surest.has(symbol.name) && (mayBeBare.has(symbol.name) || symbol.cause !== 'bare'))
      surest.set(symbol.name, symbol);
  }
  return [...surest.values()].slice(0, SEARCH_LIMITS.symbols);
}
