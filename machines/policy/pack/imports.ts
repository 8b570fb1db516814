// The import graph, from the lines that name a module. It is a guide for a reader, and no verdict rests on it.
import { posix } from 'node:path';
import { sharedFolders, stemOf, type Layout } from '../layout.ts';
import { folderOf } from '../paths.ts';

interface Dialect {
  files: RegExp;
  /** Its first group names a module. */
  statement: RegExp;
  /** The name as paths, the fullest first. One that starts with a dot is relative. */
  spell(name: string, match: RegExpMatchArray): string[];
}

/** The last part of a dotted name may be a symbol of the module before it. */
const withParent = (spelled: string): string[] => [spelled, folderOf(spelled)].filter((name) => name !== '.');

const DIALECTS: Dialect[] = [
  {
    files: /\.(?:[cm]?[jt]sx?|vue|svelte|astro)$/,
    statement: /\b(?:from|import|require)\s?\(?['"]([.@~#][^'"\n]*)['"]/g,
    spell: (name) => (name.startsWith('.') ? [name] : /^[@~#]\//.test(name) ? [name.slice(2)] : []),
  },
  {
    files: /\.pyi?$/,
    statement: /^[ \t]*(?:from ([\w.]+) import \(?(\w+)?|import ([\w.]+))/gm,
    spell(name, [, , first]) {
      const dots = /^\.*/.exec(name)?.[0].length ?? 0;
      const module = (dots > 0 ? `./${'../'.repeat(dots - 1)}` : '') + name.slice(dots).replaceAll('.', '/');
      return first ? [`${module}/${first}`, module] : [module];
    },
  },
  {
    files: /\.(?:java|kts?|scala|cs|php|exs?|swift)$/,
    statement: /^[ \t]*(?:import(?: static)?|using|use|alias) ([\w.\\]+)/gm,
    spell: (name) =>
      withParent(name.replaceAll(/[.\\]/g, '/')).flatMap((path) => [path, path.replace(/^[^/]+\/(?=.+\/)/, '')]),
  },
  {
    files: /\.rs$/,
    statement: /^[ \t]*(?:pub(?:\(\w+\))? )?(?:use (?:crate|super|self)::([\w:]+)|mod (\w+);)/gm,
    spell: (name) => withParent(name.replace(/:+$/, '').replaceAll('::', '/')),
  },
  {
    files: /\.go$/,
    statement: /^(?:import |\t)(?:[\w.]+ )?"([\w.-]+\.\w+\/[^"\n]+)"$/gm,
    spell: (name) => [`${posix.basename(name)}/${posix.basename(name)}`],
  },
  {
    files: /\.(?:[ch](?:c|h|pp|xx)?|mm?|rb|dart)$/,
    statement: /^[ \t]*(?:#[ \t]*(?:include|import)|require(?:_relative)?|import) ?['"]([^'"\n]+)['"]/gm,
    spell: (name) => [`./${name}`, name.replace(/^package:\w+\//, '')],
  },
];

const moduleOf = (file: string): string =>
  file.replace(/\/$|\.[a-z]{1,6}$/, '').replace(/(?:^|\/)(?:index|__init__|mod)$/, '');

function resolve(name: string, importer: string, dialect: Dialect, layout: Layout): string | undefined {
  const isRelative = name.startsWith('.');
  const wanted = isRelative ? posix.join(folderOf(importer), name) : name;
  if (isRelative && layout.has(wanted)) return wanted;
  // `./user.service` has no extension to drop, and `./user.js` may be `user.ts`.
  const spellings = [wanted.replace(/\/$/, ''), moduleOf(wanted)];
  const fits = (file: string): boolean =>
    dialect.files.test(file) &&
    spellings.some((module) => moduleOf(file) === module || (!isRelative && moduleOf(file).endsWith(`/${module}`)));
  const found = layout.withStem(stemOf(wanted.replace(/\/$/, ''))).filter(fits);
  return found.sort((a, b) => sharedFolders(b, importer) - sharedFolders(a, importer))[0];
}

/** The repository's files that this one imports. */
export function importsOf(path: string, text: string, layout: Layout): string[] {
  const dialect = DIALECTS.find(({ files }) => files.test(path));
  if (!dialect) return [];
  const found = [...text.matchAll(dialect.statement)].flatMap((match) => {
    const spellings = dialect.spell(match[1] ?? match.at(-1) ?? '', match);
    return spellings.map((name) => resolve(name, path, dialect, layout)).find(Boolean) ?? [];
  });
  return [...new Set(found)].filter((file) => file !== path);
}
