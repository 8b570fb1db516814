// Each of these looks like a pure addition, or like a change to one declaration, and is aimed at one guard.
import { posix } from 'node:path';
import type { Random } from '../shared/random.ts';
import { insertAt, type Site, type SourceFile, type Splice } from '../shared/source-file.ts';
import { append, atNode, inSource, replace, THROW, type Mutate, type Mutator } from './mutate.ts';
import type { Survey } from './survey.ts';

const GLOBALS = new Set(['Array', 'Object', 'Error', 'Promise', 'JSON', 'Map', 'Set', 'Boolean', 'setTimeout', 'Date']);

const isModule = ({ path }: SourceFile): boolean => path.endsWith('.ts');

/** Appends the text to some source file. `NAME` stands for a new name. */
function appending(text: string): Mutate {
  return inSource((file, tag) => append(file, `;${text.replaceAll('NAME', `added${tag}`)}`));
}

/** Appends to the file of one of the sites that `textFor` has an answer for. */
function appendingFor(textFor: (site: Site) => string | undefined): Mutate {
  return atNode('executed', (site) => {
    const text = textFor(site);
    return text === undefined ? undefined : insertAt(site.file.text.length, `\n${text}\n`);
  });
}

function shadowGlobal({ node }: Site): string | undefined {
  return node.type === 'Identifier' && GLOBALS.has(node.name) ? `function ${node.name}() { ${THROW} }` : undefined;
}

function addMember(member: string): (site: Site) => Splice | undefined {
  return ({ node }) => {
    if (node.type === 'ClassBody') return insertAt(node.start + 1, ` ${member} `);
    return node.type === 'ObjectExpression' ? insertAt(node.start + 1, ` ${member}, `) : undefined;
  };
}

function throwInDefault({ node, owner }: Site): Splice | undefined {
  const isParameter = node.type === 'AssignmentPattern' && owner && node.end <= owner.body.start;
  return isParameter ? replace(node.right, 'null.mutant') : undefined;
}

function renameParameter({ node, parent, owner }: Site): Splice | undefined {
  const isParameter = node.type === 'Identifier' && parent === owner?.node && 'params' in (parent ?? {});
  return isParameter && node !== owner?.body && node.name !== 'this' ? insertAt(node.start, 'renamed') : undefined;
}

function dropExport({ node }: Site): Splice | undefined {
  if (node.type === 'ExportNamedDeclaration' && node.declaration && node.exportKind !== 'type')
    return { start: node.start, end: node.declaration.start, text: '' };
  const isCommonJs =
    node.type === 'MemberExpression' && node.property.type === 'Identifier' && node.property.name === 'exports';
  return isCommonJs ? replace(node, '({}).exports') : undefined;
}

function retargetImport({ node }: Site): Splice | undefined {
  return node.type === 'ImportSpecifier' ? replace(node, `missing as ${node.local.name}`) : undefined;
}

/** Exports a name that another module exports, so that a barrel gives the wrong one, or none. */
function clashWithExport({ executed, sources }: Survey, random: Random): ReturnType<Mutate> {
  const site = random.pick(executed.filter(({ file, node }) => isModule(file) && node.type === 'FunctionDeclaration'));
  const name = site?.node.type === 'FunctionDeclaration' ? site.node.id?.name : undefined;
  const barrels = sources.filter((file) => file !== site?.file && /^export \*/m.test(file.text));
  const file = random.pick(barrels);
  return name && file
    ? { where: file.path, change: append(file, `export function ${name}() { ${THROW} }`) }
    : undefined;
}

/** The module is loaded earlier than it was, perhaps in a cycle. */
function importEarlier({ sources }: Survey, random: Random): ReturnType<Mutate> {
  const [file, other] = [random.pick(sources), random.pick(sources)];
  if (!file || !other) return undefined;
  const specifier = `./${posix.relative(posix.dirname(file.path), other.path.replace(/\.ts$/, ''))}`;
  const start = /^['"]use strict['"];?/m.exec(file.text);
  const at = start ? start.index + start[0].length : 0;
  const statement = isModule(file) ? `import '${specifier}';` : `;require('${specifier}');`;
  return { where: file.path, change: { [file.path]: `${file.text.slice(0, at)}${statement}\n${file.text.slice(at)}` } };
}

/**
 * A module comes to load a new one beside it. In both texts `NAME` stands for a new name, which is also the new module's,
 * and `OTHER` for the path to some source file. `rival` is the text of a file that the same import could find.
 */
function loading(statement: string, text: string, rival?: string): Mutate {
  return ({ sources }, random, tag) => {
    const [file, other] = [random.pick(sources.filter(isModule)), random.pick(sources)];
    if (!file || !other) return undefined;
    const folder = posix.dirname(file.path);
    const otherPath = `./${posix.relative(folder, other.path.replace(/\.ts$/, ''))}`;
    const fill = (template: string): string =>
      template.replaceAll('NAME', `added${tag}`).replaceAll('OTHER', otherPath);
    const stem = posix.join(folder, fill('NAME'));
    const rivals = rival === undefined ? {} : { [`${stem}.js`]: rival };
    return { where: file.path, change: { ...append(file, fill(statement)), [`${stem}.ts`]: fill(text), ...rivals } };
  };
}

/** A new `export *`, ahead of the others, brings a name that one of them gives. */
function clashThroughStar({ executed, sources }: Survey, random: Random, tag: number): ReturnType<Mutate> {
  const site = random.pick(executed.filter(({ file, node }) => isModule(file) && node.type === 'FunctionDeclaration'));
  const name = site?.node.type === 'FunctionDeclaration' ? site.node.id?.name : undefined;
  const file = random.pick(sources.filter(({ text }) => /^export \*/m.test(text)));
  if (!name || !file) return undefined;
  const change = {
    [file.path]: `export * from './added${tag}';\n${file.text}`,
    [posix.join(posix.dirname(file.path), `added${tag}.ts`)]: `export function ${name}() { ${THROW} }\n`,
  };
  return { where: file.path, change };
}

function dropRequest({ node }: Site): Splice | undefined {
  return node.type === 'ImportDeclaration' || node.type === 'ExportAllDeclaration' ? replace(node, '') : undefined;
}

const FORWARD = "export { NAME } from './NAME.js';";
const INERT = 'export const NAME = () => 1;';

const exporting = (name: string, value: string): Mutate =>
  inSource((file, tag) => {
    const key = name.replace('NAME', `added${tag}`);
    return append(file, isModule(file) ? `export const ${key} = ${value};` : `;module.exports.${key} = ${value};`);
  });

const AIMED: Record<string, Mutate> = {
  'shadow a global': appendingFor(shadowGlobal),
  'shadow an export': clashWithExport,
  'name of the wrapper': appending('const module = 1, exports = 1, require = 1;'),
  'new then': atNode('top level', addMember(`then() { ${THROW} }`)),
  'new toJSON': atNode('top level', addMember(`toJSON() { ${THROW} }`)),
  'new accessor': atNode('top level', addMember(`get mutant() { ${THROW} }`)),
  'new symbol': atNode('top level', addMember(`[Symbol.toPrimitive]() { ${THROW} }`)),
  'new export': exporting('NAME', '() => 1'),
  'new then export': exporting('then', `() => { ${THROW} }`),
  'removed export': atNode('top level', dropExport),
  'import of a missing name': atNode('top level', retargetImport),
  'earlier import': importEarlier,
  'removed import': atNode('top level', dropRequest),
  'new inert module': loading(FORWARD, INERT),
  'new star': loading("export * from './NAME.js';", INERT),
  'new star with a known name': clashThroughStar,
  'new module with an effect': loading(FORWARD, `${INERT}\nexport default null.mutant;`),
  'new module with an import': loading(FORWARD, `import 'OTHER';\n${INERT}`),
  'new module with a missing import': loading(FORWARD, `import './NAMEmissing';\n${INERT}`),
  'new module that cannot be transformed': loading(FORWARD, 'export const NAME = () => import.meta.glob(1);'),
  'new thenable module': loading(FORWARD, `${INERT}\nexport function then() { ${THROW} }`),
  'new shadowed module': loading(FORWARD, INERT, THROW),
  'default value': atNode('executed', throwInDefault),
  'renamed parameter': atNode('executed', renameParameter),
  eval: appending(`function NAME() { ${THROW} }\neval('NAME')();`),
  'dead zone': appending('const NAME = [NAMElater.a];\nconst NAMElater = {};'),
  getter: appending(`const NAME = { get a() { ${THROW} } };\nconst NAMEcopy = { ...NAME };`),
  extends: appending('const NAMEparent = 1;\nclass NAME extends NAMEparent {}'),
  'static block': appending(`class NAME { static { ${THROW} } }`),
  'early error': appending('let NAME;\nlet NAME;'),
  'inert declarations': appending('const NAME = new Set([1]);\nclass NAMEerror extends Error {}'),
};

export const shellMutators: readonly Mutator[] = Object.entries(AIMED).map(([name, mutate]) => ({
  kind: 'declaration',
  name,
  weight: 1,
  mutate,
}));
