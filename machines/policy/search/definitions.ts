import type { Definition } from '../../contracts/search.ts';
import { languageOf, type Language } from './languages.ts';
import { SEARCH_LIMITS } from './limits.ts';

/** Comments, preprocessor lines and labels sit at any depth, so they end nothing. */
const ASIDE = /^(?:\/[/*]|\*(?: |\/|$)|#(?!\[|[\w$]+ ?[(=;])|--|(?:public|private|protected):)/;
/** At a definition's own depth, these go on with it. */
const CONTINUATION =
  /^(?:[{)>\]].*[{(:,=]$|\{|\)$|\} *(?:[:)]|else|catch|finally).*\{$|(?:where|rescue|ensure|begin|as)\b(?! *[(=]))/i;
const CLOSER = /^(?:[})\]]|end\b)/i;
/** In a single-file component, the script may be indented. */
const COMPONENT = /\.(?:vue|svelte)$/;
const COMPONENT_INDENT = 2;

function indentOf(line: string): number {
  let indent = 0;
  while (line.charCodeAt(indent) <= 32) indent++;
  return indent;
}

function nameIn(patterns: RegExp[], code: string): string | undefined {
  for (const pattern of patterns) {
    const name = pattern.exec(code)?.[1];
    if (name) return name;
  }
  return undefined;
}

/** What follows the bracket that closes the one at `column` of line `index`: the rest of its line, and the next. */
function afterBrackets(lines: string[], index: number, column: number): string {
  let depth = 0;
  for (let at = index; at < index + SEARCH_LIMITS.headerLines; at++) {
    const line = (lines[at] ?? '').slice(0, SEARCH_LIMITS.minifiedLineChars);
    for (let place = at === index ? column : 0; place < line.length; place++) {
      if (line[place] === '(') depth++;
      else if (line[place] === ')' && --depth === 0) {
        return `${line.slice(place + 1)}\n${lines[at + 1] ?? ''}`.slice(0, SEARCH_LIMITS.definitionChars);
      }
    }
  }
  return '';
}

function headerName(
  { header }: Language,
  code: string,
  lines: string[],
  index: number,
  indent: number,
): string | undefined {
  const match = header?.start.exec(code);
  return match && header?.body.test(afterBrackets(lines, index, indent + match[0].length - 1)) ? match[1] : undefined;
}

function codeOf(line: string, indent: number): string {
  return line.slice(indent, indent + SEARCH_LIMITS.definitionChars).trimEnd();
}

/** A quick test of one line: false only where `definitionsOf` would find nothing there either. */
export function mayDefine(path: string, line: string, name: string): boolean {
  const language = languageOf(path);
  if (!language) return false;
  const code = codeOf(line, indentOf(line));
  return [...language.anywhere, ...language.outermost, language.header?.start].some(
    (pattern) => pattern?.exec(code)?.[1] === name,
  );
}

/** In the order of their first lines. One ends where the indentation returns to its own. */
export function definitionsIn(path: string, lines: string[]): Definition[] {
  const language = languageOf(path);
  if (!language) return [];
  const outermostIndent = COMPONENT.test(path) ? COMPONENT_INDENT : 0;
  const definitions: Definition[] = [];
  const open: { definition: Definition; indent: number }[] = [];
  let lastCodeLine = 0;
  let quote: string | undefined;

  for (let number = 1; number <= lines.length; number++) {
    const line = lines[number - 1] ?? '';
    const indent = indentOf(line);
    if (indent === line.length) continue;
    const code = codeOf(line, indent);
    if (!quote && !(ASIDE.test(code) && !code.includes('define '))) {
      for (let last; (last = open.at(-1)) && last.indent >= indent; open.pop()) {
        if (last.indent === indent && CONTINUATION.test(code)) break;
        last.definition.end = last.indent === indent && CLOSER.test(code) ? number : lastCodeLine;
      }
      const name =
        nameIn(language.anywhere, code) ??
        headerName(language, code, lines, number - 1, indent) ??
        (indent <= outermostIndent && open.length === 0 ? nameIn(language.outermost, code) : undefined);
      if (name) {
        const definition = { name, start: number, end: number };
        definitions.push(definition);
        open.push({ definition, indent });
      }
    } else if (!quote) continue;
    lastCodeLine = number;
    for (const mark of (language.longQuote && line.match(language.longQuote)) ?? []) {
      if (!quote) quote = mark;
      else if (quote === mark) quote = undefined;
    }
  }
  for (const { definition } of open) definition.end = lastCodeLine;
  return definitions;
}

/** Functions, classes, methods, types and constants, by line patterns. */
export function definitionsOf(path: string, text: string): Definition[] {
  return definitionsIn(path, text.replace(/^\uFEFF/, '').split('\n'));
}
