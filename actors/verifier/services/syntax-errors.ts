import { parseSync } from 'oxc-parser';
import type { Problem, SourceText } from './dialect.ts';

export function syntaxErrorsIn({ file, text }: SourceText): Problem[] {
  return parseSync(file, text).errors.map(({ message, labels }) => {
    const linesBefore = text.slice(0, labels[0]?.start ?? 0).split('\n');
    return { message, line: linesBefore.length, column: (linesBefore.at(-1)?.length ?? 0) + 1 };
  });
}
