import type { Outline, OutlinedFunction } from '../../../machines/contracts/outline.ts';
import { digest } from '../digest.ts';
import { labelOf, roleOfChild } from './labels.ts';
import { ModuleFacts } from './module-facts.ts';
import { child, children, isFunction, isNode, parse, withoutTypes, type Node } from './syntax.ts';

const UNHASHED_KEYS = new Set([
  'type',
  'start',
  'end',
  'typeAnnotation',
  'typeParameters',
  'typeArguments',
  'superTypeArguments',
  'returnType',
  'implements',
]);
const TYPE_DECLARATIONS = new Set(['TSInterfaceDeclaration', 'TSTypeAliasDeclaration', 'TSDeclareFunction']);
/** Comments that transformers and runners act on. */
const PRAGMA = /@(?:jsx|vite|jest|flow|babel|swc|esbuild|refresh|module-tag)|webpack[A-Z]|source(?:Mapping)?URL=/;
/** Runners lift these calls out of the functions that hold them. */
const HOISTED_CALL = /\b(?:vi|vitest|jest)\s*\.\s*(?:mock|unmock|deepUnmock|hoisted|(?:en|dis)ableAutomock)\b/;

/** The module's shell, or one function's body. */
interface Scope {
  id: string;
  tokens: string;
  childCount: number;
}

function isTypeOnly(node: Node): boolean {
  // `declare` on a class field decides whether the field exists, so that one stays.
  if (TYPE_DECLARATIONS.has(node.type) || (node.declare && node.type !== 'PropertyDefinition')) return true;
  if (node.type === 'ImportDeclaration') return node.importKind === 'type';
  const declaration = child(node, 'declaration');
  return node.type.startsWith('Export') && node.type !== 'ExportSpecifier'
    ? node.exportKind === 'type' || (declaration !== undefined && isTypeOnly(declaration))
    : false;
}

function namesNoValue(parent: Node, key: string): boolean {
  return ((key === 'property' || key === 'key') && !parent.computed) || parent.type.startsWith('Import')
    ? parent.type !== 'ImportExpression'
    : false;
}

class Outliner {
  readonly functions: OutlinedFunction[] = [];
  readonly inlineEnds: number[] = [];
  readonly facts: ModuleFacts;
  readonly #text: string;
  readonly #hash: (text: string) => string;
  /** Functions that run where they stand, such as a compiled namespace, are part of the code around them. */
  readonly #inline = new Set<Node>();

  constructor(text: string, wrapper: Node | undefined, hash: (text: string) => string) {
    this.#text = text;
    this.#hash = hash;
    this.facts = new ModuleFacts(text);
    if (wrapper) this.#inline.add(wrapper);
  }

  visit(typed: Node, scope: Scope, role: string): void {
    if (isTypeOnly(typed)) return;
    const node = withoutTypes(typed);
    if (node !== typed) this.facts.note(typed);
    this.facts.note(node);
    if (node.type === 'Literal') {
      scope.tokens += typeof node.value === 'string' ? JSON.stringify(node.value) : `<${String(node.raw)}>`;
      return;
    }
    const callee = node.type === 'CallExpression' ? child(node, 'callee') : undefined;
    if (callee) this.#inline.add(withoutTypes(callee));

    const body = isFunction(node) && !this.#inline.has(node) ? child(node, 'body') : undefined;
    if (!body && (isFunction(node) || node.type === 'ClassBody')) this.inlineEnds.push(node.end);
    scope.tokens += `(${node.type}`;
    for (const key in node) {
      if (!UNHASHED_KEYS.has(key) && !(body && key === 'body')) this.#visitKey(node, key, scope, role);
    }
    if (body) this.#visitBody(node, body, scope, role);
    scope.tokens += ')';
  }

  #visitKey(node: Node, key: string, scope: Scope, role: string): void {
    const value = node[key];
    if (value === null || value === undefined || value === false) return;
    scope.tokens += ` ${key}=`;
    for (const item of Array.isArray(value) ? (value as unknown[]) : [value]) {
      if (!isNode(item)) {
        scope.tokens += JSON.stringify(item);
        continue;
      }
      const { type, name } = withoutTypes(item);
      const isName = type === 'Identifier' || type === 'JSXIdentifier';
      if (isName && !namesNoValue(node, key)) this.facts.noteValueName(String(name));
      this.visit(item, scope, isName ? '' : roleOfChild(node, key, role));
    }
  }

  #visitBody(fn: Node, body: Node, parent: Scope, role: string): void {
    const id = `${parent.id}${parent.id && '.'}${parent.childCount++}`;
    const { start, end } = fn;
    const text = this.#hash(this.#text.slice(start, end));
    const outlined = { id, label: labelOf(fn, role), start, bodyStart: body.start, end, syntax: '', text };
    this.functions.push(outlined);
    // Strictness shows on a function that was never called.
    parent.tokens += JSON.stringify(children(body, 'body').flatMap(({ directive }) => directive ?? []));
    const scope: Scope = { id, tokens: '', childCount: 0 };
    this.visit(body, scope, '');
    outlined.syntax = this.#hash(scope.tokens);
  }
}

/** The function that a runner wrapped a whole module in. */
function wrapperOf(program: Node): Node | undefined {
  const [only, ...more] = children(program, 'body').filter(({ directive }) => !directive);
  const expression = more.length === 0 ? child(only, 'expression') : undefined;
  const wrapper = child(children(expression, 'properties')[0], 'value') ?? expression;
  return isFunction(wrapper) ? wrapper : undefined;
}

/** Undefined where the module must count by its bytes. `emitted` is code as a runner evaluated it. */
export function outlineOf(file: string, text: string, form: 'source' | 'emitted'): Outline | undefined {
  const syntax = form === 'source' && HOISTED_CALL.test(text) ? undefined : parse(file, text);
  if (!syntax) return undefined;
  // Emitted code is only matched against its source, so it needs no digests.
  const outliner =
    form === 'emitted'
      ? new Outliner(text, wrapperOf(syntax.program), () => '')
      : new Outliner(text, undefined, digest);
  const shell: Scope = { id: '', tokens: syntax.goal, childCount: 0 };
  outliner.visit(syntax.program, shell, '');
  if (outliner.facts.isOpaque) return undefined;
  const pragmas = syntax.comments.map(({ value }) => value).filter((comment) => PRAGMA.test(comment));
  const facts = outliner.facts.describe(syntax.program, /\.[cm]?tsx?$/.test(file));
  const { functions, inlineEnds } = outliner;
  return { shell: digest(shell.tokens + facts + JSON.stringify(pragmas)), functions, inlineEnds };
}
