// `ns.f()` hands `f` the whole namespace as its `this`. These rules tell which exports cannot look at it.
import { CALLED, EVERY_EXPORT, type Link, type Parts } from '../../../machines/contracts/outline.ts';
import { isOwnSpecifier } from '../../../machines/policy/paths.ts';
import { DEFAULT_VALUE, type Links } from './links.ts';
import type { References } from './references.ts';
import { boundNames, child, children, isFunction, nameOf, withoutTypes, type Node } from './syntax.ts';

const MOST_HOPS = 8;
/** Calling one of these throws before any code runs. */
const UNCALLABLE = /^(?:Literal|TemplateLiteral|ObjectExpression|ArrayExpression)$/;

/** The imported names that must be blind too; undefined where it cannot be told. */
type Terms = string[] | undefined;

/** The value of each variable that keeps the one that it was declared with. */
function constantsOf(statements: Node[], written: Set<string>): Map<string, Node | undefined> {
  const constants = new Map<string, Node | undefined>();
  for (const node of statements) {
    const name = nameOf(child(node, 'id')) ?? '';
    if (node.type === 'ExportDefaultDeclaration') {
      const value = child(node, 'declaration');
      if (!written.has(nameOf(child(value, 'id')) ?? '')) constants.set(DEFAULT_VALUE, value);
    } else if (node.type === 'FunctionDeclaration' && !written.has(name)) {
      constants.set(name, node);
    } else if (node.kind === 'const') {
      for (const one of children(node, 'declarations'))
        constants.set(nameOf(child(one, 'id')) ?? '', child(one, 'init'));
    }
  }
  return constants;
}

export function blindExportsOf({ imports, exports, pieces }: Links, references: References): Parts['blind'] {
  const { sighted, returnCounts, written } = references;
  const constants = constantsOf(
    pieces.flatMap(({ code }) => code ?? []),
    written,
  );
  const imported = new Map(imports.map((link) => [link.name, link]));
  const ofLink = ({ origin, from = '' }: Link, suffix: string): Terms =>
    isOwnSpecifier(from) ? [origin + suffix] : undefined;

  const isOwn = (name: string): boolean =>
    imported.has(name) || pieces.some(({ code }) => boundNames(code).includes(name));
  const isNewPattern = (node: Node): boolean =>
    node.type === 'NewExpression' && nameOf(child(node, 'callee')) === 'RegExp' && !isOwn('RegExp');

  const mayShadow = (fn: Node, name: string): boolean =>
    written.has(name) ||
    [fn, ...children(fn, 'params'), ...children(child(fn, 'body'), 'body')].flatMap(boundNames).includes(name);

  function resultOf(factory: Node): Node | undefined {
    const body = child(factory, 'body');
    if (body?.type !== 'BlockStatement') return body;
    const statements = children(body, 'body');
    const last = statements.at(-1);
    const result =
      last?.type === 'ReturnStatement' && returnCounts.get(factory) === 1 ? child(last, 'argument') : undefined;
    const name = result && withoutTypes(result).type === 'Identifier' ? nameOf(withoutTypes(result)) : undefined;
    return name === undefined ? result : constantsOf(statements, written).get(name);
  }

  function ofVariable(name: string, suffix: string, hops: number): Terms {
    const link = imported.get(name);
    if (link) return ofLink(link, suffix);
    return hops < MOST_HOPS ? ofValue(constants.get(name), suffix, hops + 1) : undefined;
  }

  /** With a suffix, the question is about the function that the value returns. */
  function ofValue(typed: Node | undefined, suffix: string, hops: number): Terms {
    const node = typed && withoutTypes(typed);
    if (!node) return undefined;
    if (isFunction(node)) {
      const result = suffix === '' ? node : resultOf(node);
      if (result && isNewPattern(withoutTypes(result)) && !mayShadow(node, 'RegExp')) return [];
      return result && isFunction(withoutTypes(result)) && !sighted.has(withoutTypes(result)) ? [] : undefined;
    }
    if (UNCALLABLE.test(node.type) || isNewPattern(node)) return [];
    if (node.type === 'Identifier') return ofVariable(String(node.name), suffix, hops);
    if (node.type === 'CallExpression') return suffix === '' ? ofValue(child(node, 'callee'), CALLED, hops) : undefined;
    const holder = node.type === 'MemberExpression' && !node.computed ? child(node, 'object') : undefined;
    const link = holder?.type === 'Identifier' ? imported.get(String(holder.name)) : undefined;
    if (link?.origin !== EVERY_EXPORT) return undefined;
    return ofLink({ ...link, origin: nameOf(child(node, 'property')) ?? '' }, suffix);
  }

  return exports.flatMap((link) =>
    ['', CALLED].flatMap((suffix): Parts['blind'] => {
      const terms = link.from === undefined ? ofVariable(link.origin, suffix, 0) : ofLink(link, suffix);
      return terms ? [[link.name + suffix, terms]] : [];
    }),
  );
}
