import { sharedFolders, stemOf } from '../../machines/policy/layout.ts';
import { importsOf } from '../../machines/policy/pack/imports.ts';
import { listOf } from '../../machines/policy/wording.ts';
import { memoize } from '../shared/memoize.ts';
import type { View } from './view.ts';

const RELATED_FILES = 5;
/** Of the files that mention a module's name, the nearest are read to see whether they import it. */
const POSSIBLE_IMPORTERS = 20;
const [NAMED_SYMBOLS, NAMED_FILES] = [10, 4];

/** For the best files: what each defines, what it imports, and the files near it that import it. Needs the index. */
export function relationsOf(view: View, files: string[]): string[] {
  const imports = memoize((file: string) => importsOf(file, view.text(file) ?? '', view.layout));
  return files.slice(0, RELATED_FILES).flatMap((file) => {
    const importers = view.survey
      .filesWith(stemOf(file))
      .map((other) => ({ other, nearness: sharedFolders(other, file) }))
      .sort((a, b) => b.nearness - a.nearness)
      .slice(0, POSSIBLE_IMPORTERS)
      .flatMap(({ other }) => (imports(other).includes(file) ? other : []));
    const symbols = new Map(view.definitions(file).map(({ name, start }) => [name, `${name}:${start}`]));
    const facts = [
      symbols.size > 0 ? `defines ${listOf([...symbols.values()], NAMED_SYMBOLS)}` : [],
      imports(file).length > 0 ? `imports ${listOf(imports(file), NAMED_FILES)}` : [],
      importers.length > 0 ? `imported by ${listOf(importers, NAMED_FILES)}` : [],
    ].flat();
    return facts.length > 0 ? `- ${file} ${facts.join('; ')}` : [];
  });
}
