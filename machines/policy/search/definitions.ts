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

function nameDefinedBy(language: Language, code: string, isOutermost: boolean): string | undefined {
  return nameIn(language.anywhere, code) ?? (isOutermost ? nameIn(language.outermost, code) : undefined);
}

function codeOf(line: string, indent: number): string {
  return line.slice(indent, indent + SEARCH_LIMITS.definitionChars).trimEnd();
}

/** A quick test of one line: false only where `definitionsOf` would find nothing there either. */
export function mayDefine(path: string, line: string, name: string): boolean {
  const language = languageOf(path);
  return language !== undefined && nameDefinedBy(language, codeOf(line, indentOf(line)), true) === name;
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
      const name = nameDefinedBy(language, code, indent <= outermostIndent && open.length === 0);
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
