import { posix } from 'node:path';
import type { Random } from '../shared/random.ts';
import {
  applySplices,
  inertStatement,
  insertAt,
  prependStatement,
  type Site,
  type SourceFile,
  type Splice,
} from '../shared/source-file.ts';
import type { Change } from '../subjects/change.ts';
import { append, atNode, inSource, replace, spliced, THROW, type Mutate, type Mutator } from './mutate.ts';
import { shellMutators } from './shell-mutators.ts';
import type { Survey } from './survey.ts';

/** Invalid as JSON and in each of the template languages. */
const UNCLOSED_TAGS = '<% ( %> {{#open {% if ';

function atEntry(pool: 'functions' | 'executed', statement: (tag: number) => string): Mutate {
  return (survey, random, tag) => {
    const site = random.pick(survey[pool]);
    return site && spliced(site.file, prependStatement(site, statement(tag)));
  };
}

function inData(rewrite: (file: Survey['data'][number], random: Random, tag: number) => Change | undefined): Mutate {
  return ({ data }, random, tag) => {
    const file = random.pick(data);
    const change = file && rewrite(file, random, tag);
    return file && change && { where: file.path, change };
  };
}

function negateCondition({ file, node }: Site): Splice | undefined {
  if (node.type !== 'IfStatement' && node.type !== 'ConditionalExpression') return undefined;
  return replace(node.test, `!(${file.text.slice(node.test.start, node.test.end)})`);
}

function alterLiteral({ node, parent }: Site): Splice | undefined {
  // Specifiers and directives are left alone: deletions already cover imports that do not resolve.
  if (node.type !== 'Literal' || !parent || 'source' in parent || parent.type === 'ExpressionStatement')
    return undefined;
  if (parent.type === 'CallExpression' && parent.callee.type === 'Identifier' && parent.callee.name === 'require')
    return undefined;
  const { value } = node;
  if (typeof value === 'string') return replace(node, JSON.stringify(`${value}x`));
  if (typeof value === 'number') return replace(node, String(value + 1));
  return typeof value === 'boolean' ? replace(node, String(!value)) : undefined;
}

function clearVariable({ node }: Site): Splice | undefined {
  return node.type === 'VariableDeclarator' && node.init ? replace(node.init, 'undefined') : undefined;
}

function deleteStatement({ node }: Site): Splice | undefined {
  const deletable = node.type === 'ReturnStatement' || (node.type === 'ExpressionStatement' && !node.directive);
  return deletable ? replace(node, ';') : undefined;
}

function deleteFunction({ node, parent, owner }: Site): Splice | undefined {
  if (owner?.node !== node || !parent) return undefined;
  if (parent.type === 'MethodDefinition' || parent.type === 'ExportNamedDeclaration') return replace(parent, '');
  return node.type === 'FunctionDeclaration' ? replace(node, '') : undefined;
}

/** The later of two declarations wins, so behaviour changes though no existing function does. */
function overrideFunction({ file, node, parent, owner }: Site): Splice | undefined {
  if (owner?.node !== node) return undefined;
  if (
    parent?.type === 'MethodDefinition' &&
    parent.kind === 'method' &&
    parent.key.type === 'Identifier' &&
    !parent.computed
  ) {
    return insertAt(parent.end, `\n${parent.static ? 'static ' : ''}${parent.key.name}() { ${THROW} }`);
  }
  const mayRedeclare = file.path.endsWith('.js') && node.type === 'FunctionDeclaration';
  return mayRedeclare && node.id ? insertAt(node.end, `\nfunction ${node.id.name}() { ${THROW} }`) : undefined;
}

/** `require` tries the bare name before `.js`; Vite and Jest try `.js` before `.ts`. */
function shadowModule({ path }: SourceFile): Change {
  return { [path.endsWith('.ts') ? path.replace(/\.ts$/, '.js') : path.replace(/\.js$/, '')]: `${THROW}\n` };
}

function sibling(path: string, tag: number): string {
  return posix.join(posix.dirname(path), `added-${tag}${posix.extname(path)}`);
}

function importNewModule(file: SourceFile, tag: number): Change {
  const path = sibling(file.path, tag);
  const specifier = `./${posix.parse(path).name}`;
  return {
    ...append(file, path.endsWith('.ts') ? `import '${specifier}';` : `;require('${specifier}');`),
    [path]: `${THROW}\n`,
  };
}

function alterWord({ path, text }: Survey['data'][number], random: Random): Change | undefined {
  const word = random.pick([...text.matchAll(/[a-z]{3,}/gi)]);
  // The size stays the same, so only the content can give the change away.
  return word && { [path]: applySplices(text, [{ start: word.index, end: word.index + 2, text: 'zq' }]) };
}

/** The weights make about three mutations in five break a test. */
export const mutators: readonly Mutator[] = [
  { kind: 'function body', name: 'throw', weight: 22, mutate: atEntry('executed', () => THROW) },
  { kind: 'function body', name: 'return early', weight: 10, mutate: atEntry('executed', () => 'return;') },
  { kind: 'function body', name: 'negate a condition', weight: 8, mutate: atNode('executed', negateCondition) },
  { kind: 'function body', name: 'alter a literal', weight: 3, mutate: atNode('executed', alterLiteral) },
  { kind: 'function body', name: 'throw in any function', weight: 5, mutate: atEntry('functions', () => THROW) },
  { kind: 'function body', name: 'inert statement', weight: 6, mutate: atEntry('functions', inertStatement) },
  { kind: 'function body', name: 'comment', weight: 3, mutate: atEntry('executed', (tag) => `/* ${tag} */`) },

  { kind: 'top-level code', name: 'clear a variable', weight: 5, mutate: atNode('top level', clearVariable) },
  { kind: 'top-level code', name: 'alter a literal', weight: 3, mutate: atNode('top level', alterLiteral) },
  { kind: 'top-level code', name: 'throw', weight: 2, mutate: inSource((file) => append(file, THROW)) },
  {
    kind: 'top-level code',
    name: 'inert statement',
    weight: 1,
    mutate: inSource((file, tag) => append(file, inertStatement(tag))),
  },

  { kind: 'data file', name: 'corrupt', weight: 20, mutate: inData((file) => append(file, UNCLOSED_TAGS)) },
  { kind: 'data file', name: 'alter a word', weight: 12, mutate: inData(alterWord) },
  { kind: 'data file', name: 'add blank lines', weight: 4, mutate: inData((file) => append(file, '')) },

  { kind: 'deletion', name: 'source file', weight: 2, mutate: inSource(({ path }) => ({ [path]: null })) },
  { kind: 'deletion', name: 'data file', weight: 8, mutate: inData(({ path }) => ({ [path]: null })) },
  { kind: 'deletion', name: 'function', weight: 4, mutate: atNode('executed', deleteFunction) },
  { kind: 'deletion', name: 'statement', weight: 5, mutate: atNode('executed', deleteStatement) },

  { kind: 'addition', name: 'overriding function', weight: 3, mutate: atNode('executed', overrideFunction) },
  { kind: 'addition', name: 'shadowing module', weight: 3, mutate: inSource(shadowModule) },
  { kind: 'addition', name: 'imported module', weight: 1, mutate: inSource(importNewModule) },
  {
    kind: 'addition',
    name: 'unused function',
    weight: 2,
    mutate: inSource((file, tag) => append(file, `function added${tag}() { ${THROW} }`)),
  },
  {
    kind: 'addition',
    name: 'unused module',
    weight: 3,
    mutate: inSource(({ path }, tag) => ({ [sibling(path, tag)]: `${THROW}\n` })),
  },
  {
    kind: 'addition',
    name: 'unused data file',
    weight: 3,
    mutate: inData(({ path, text }, _, tag) => ({ [sibling(path, tag)]: text })),
  },

  ...shellMutators,
];
