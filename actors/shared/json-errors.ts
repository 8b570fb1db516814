import { printParseErrorCode, visit } from 'jsonc-parser/lib/esm/main.js';

/** The first syntax error, as `file:line:column: what`. A lenient file may hold comments, but no key twice. */
export function findJsonError(file: string, text: string, isLenient: boolean): string | undefined {
  let found: string | undefined;
  const keysByDepth: Set<string>[] = [];
  const note = (line: number, column: number, what: string): void => {
    found ??= `${file}:${line + 1}:${column + 1}: ${what}.`;
  };
  visit(
    text,
    {
      onObjectBegin: () => void keysByDepth.push(new Set()),
      onObjectEnd: () => void keysByDepth.pop(),
      onObjectProperty: (key, _offset, _length, line, column) => {
        if (isLenient && keysByDepth.at(-1)?.has(key)) note(line, column, `the key "${key}" is given twice`);
        keysByDepth.at(-1)?.add(key);
      },
      onError: (code, _offset, _length, line, column) => {
        note(
          line,
          column,
          `not valid JSON (${printParseErrorCode(code)
            .replace(/\B[A-Z]/g, ' $&')
            .toLowerCase()})`,
        );
      },
    },
    { allowTrailingComma: isLenient, disallowComments: !isLenient },
  );
  return found;
}
