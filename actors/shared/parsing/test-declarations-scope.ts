import { posix } from 'node:path';
import { isTestCode, moduleOf } from '../../../machines/policy/weakening-files.ts';
import { child, children, isFunction, isNode, nameOf, withoutTypes, type Node } from './syntax.ts';

export interface Import {
  /** The name that the module exports it under; the local one for a default or a namespace. */
  name: string;
  origin: 'runner' | 'assertions' | 'helper' | 'project' | 'package';
  module: string;
}

/** What the names of a test file stand for. Shadowing is ignored. */
export interface Scope {
  imports: Map<string, Import>;
  functions: Map<string, Node>;
  /** The values of top-level variables. */
  values: Map<string, Node>;
}

const RUNNER = /^(?:node:test|bun:test|vitest|@jest\/globals|mocha|uvu|tape?|ava|@playwright\/test)$/;
/** These export the function that declares a test as their default. */
const CALLABLE_RUNNER = /^(?:node:test|tape|ava|@playwright\/test)$/;
const ASSERTIONS = /assert|^(?:chai|expect|should|expect-type|tsd)$/;
const TYPE_KEYS = new Set(['typeAnnotation', 'typeArguments', 'typeParameters', 'returnType']);

/** Visits the parts of a node unless `visit` returns false for it. */
export function walk(node: Node, visit: (node: Node) => boolean | void): void {
  if (visit(node) === false) return;
  for (const key in node) {
    const value = node[key];
    if (typeof value !== 'object' || TYPE_KEYS.has(key)) continue;
    if (isNode(value)) walk(value, visit);
    else if (Array.isArray(value)) for (const part of value) if (isNode(part)) walk(part, visit);
  }
}

/** `a.b(x).c(y)` has the names a, b and c, and two calls, outermost last. */
export function chainOf(node: Node | undefined): { names: string[]; calls: Node[] } {
  if (!node) return { names: [], calls: [] };
  const link = withoutTypes(node);
  if (link.type === 'Identifier') return { names: [nameOf(link) ?? ''], calls: [] };
  if (link.type === 'ThisExpression') return { names: ['this'], calls: [] };
  const inner = child(link, 'callee') ?? child(link, 'object') ?? child(link, 'tag');
  const { names, calls } = inner ? chainOf(inner) : { names: [''], calls: [] };
  if (link.type === 'MemberExpression') return { names: [...names, nameOf(child(link, 'property')) ?? ''], calls };
  return { names, calls: inner ? [...calls, link] : calls };
}

/** A node's syntax without layout, comments, quotes or types. */
export function shapeOf(node: Node): string {
  let shape = '';
  walk(node, (part) => {
    if (withoutTypes(part) !== part) return;
    const text = part.type === 'TemplateElement' ? (part.value as { raw: string }).raw : part.value;
    shape += [part.name ?? part.operator ?? part.type, text]
      .map((token) => `${isNode(token) ? '' : String(token)} `)
      .join('');
  });
  return shape;
}

function originOf(file: string, source: string): Pick<Import, 'origin' | 'module'> {
  if (!source.startsWith('.')) {
    const isAlias = /^(?:[#~]|@\/|src\/)/.test(source);
    const other = isTestCode(source) ? 'helper' : isAlias ? 'project' : 'package';
    return { module: source, origin: RUNNER.test(source) ? 'runner' : ASSERTIONS.test(source) ? 'assertions' : other };
  }
  const target = posix.join(posix.dirname(file), source);
  return { module: moduleOf(target), origin: isTestCode(target) ? 'helper' : 'project' };
}

/** The specifier of `require(x)`, `require(x).y` or `await import(x)`. */
function loadedBy(value: Node): string | undefined {
  const awaited = child(value, 'argument');
  if (awaited?.type === 'ImportExpression') return nameOf(child(awaited, 'source'));
  const { names, calls } = chainOf(value);
  return names[0] === 'require' ? nameOf(children(calls[0], 'arguments')[0]) : undefined;
}

export function scopeOf(file: string, program: Node): Scope {
  const scope: Scope = { imports: new Map(), functions: new Map(), values: new Map() };
  const bind = (local: Node | undefined, exported: string | undefined, source: string): void => {
    const name = nameOf(local);
    const isDeclarer = CALLABLE_RUNNER.test(source) && (exported ?? 'default') === 'default';
    if (name) scope.imports.set(name, { name: isDeclarer ? 'test' : (exported ?? name), ...originOf(file, source) });
  };
  const statements = children(program, 'body').map((statement) => child(statement, 'declaration') ?? statement);
  const topLevel = new Set(statements.flatMap((statement) => children(statement, 'declarations')));
  walk(program, (node) => {
    for (const one of node.type === 'ImportDeclaration' ? children(node, 'specifiers') : []) {
      bind(child(one, 'local'), nameOf(child(one, 'imported')), nameOf(child(node, 'source')) ?? '');
    }
    const id = child(node, 'id');
    const name = nameOf(id);
    const value = node.type === 'FunctionDeclaration' ? node : child(node, 'init');
    if (!id || !value) return;
    const source = loadedBy(value);
    if (source !== undefined) {
      bind(id, RUNNER.test(source) ? chainOf(value).names[1] : undefined, source);
      for (const property of children(id, 'properties'))
        bind(child(property, 'value'), nameOf(child(property, 'key')), source);
    } else if (name && isFunction(value)) scope.functions.set(name, value);
    else if (name && topLevel.has(node)) scope.values.set(name, value);
  });
  return scope;
}
