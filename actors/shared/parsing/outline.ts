import {
  LOADS_MODULES,
  type Outline,
  type OutlinedFunction,
  type Statement,
} from '../../../machines/contracts/outline.ts';
import { isOwnSpecifier } from '../../../machines/policy/paths.ts';
import { digest } from '../digest.ts';
import { Inertia } from './inertia.ts';
import { labelOf, roleOfChild } from './labels.ts';
import { Links, viteLinksOf } from './links.ts';
import { ModuleFacts } from './module-facts.ts';
import { blindExportsOf } from './receivers.ts';
import { mentionsOf, References, type Mentioned } from './references.ts';
import {
  child,
  children,
  isFunction,
  isNode,
  isTypeOnly,
  nameOf,
  parse,
  withoutTypes,
  type Node,
  type Syntax,
} from './syntax.ts';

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
const MODULE_GOAL = JSON.stringify({ sourceType: 'module' });
/** Comments that transformers and runners act on. */
const PRAGMA = /@(?:jsx|vite|jest|flow|babel|swc|esbuild|refresh|module-tag)|webpack[A-Z]|source(?:Mapping)?URL=/;
/** Runners lift these calls out of the functions that hold them. */
const HOISTED_CALL = /\b(?:vi|vitest|jest)\s*\.\s*(?:mock|unmock|deepUnmock|hoisted|(?:en|dis)ableAutomock)\b/;

/** A top-level statement, or one function. */
interface Scope extends Mentioned {
  id: string;
  tokens: string;
  childCount: number;
}

function openScope(id: string, childCount: number): Scope {
  return { id, tokens: '', childCount, names: new Set(), uses: new Set() };
}

function namesNoValue(parent: Node, key: string): boolean {
  if (parent.type.startsWith('Import')) return parent.type !== 'ImportExpression';
  return (key === 'property' || key === 'key') && !parent.computed;
}

/** All that the parameters show without a call: `length`, under any lowering, and whether the list is simple. */
function shapeOf(parameter: Node): string {
  return nameOf(parameter) === 'this' ? '' : `<${parameter.type}>`;
}

class Outliner {
  readonly functions: OutlinedFunction[] = [];
  readonly inlineEnds: number[] = [];
  readonly facts: ModuleFacts;
  readonly #text: string;
  readonly #hash: (text: string) => string;
  readonly #references: References | undefined;
  /** Functions that run where they stand, such as a compiled namespace, are part of the code around them. */
  readonly #inline = new Set<Node>();

  /** Emitted code comes without `references`: it is only matched against its source, so it needs no digests either. */
  constructor(text: string, wrapper: Node | undefined, references?: References) {
    this.#text = text;
    this.#hash = references ? digest : () => '';
    this.#references = references;
    this.facts = new ModuleFacts(text);
    if (wrapper) this.#inline.add(wrapper);
  }

  visit(typed: Node, scope: Scope, role: string): void {
    if (isTypeOnly(typed)) return;
    const node = withoutTypes(typed);
    if (node !== typed) this.facts.note(typed);
    this.facts.note(node);
    this.#references?.note(node, scope);
    if (node.type === 'Literal') {
      scope.tokens += typeof node.value === 'string' ? JSON.stringify(node.value) : `<${String(node.raw)}>`;
      return;
    }
    const callee = node.type === 'CallExpression' ? child(node, 'callee') : undefined;
    if (callee) this.#inline.add(withoutTypes(callee));

    const body = isFunction(node) && !this.#inline.has(node) ? child(node, 'body') : undefined;
    if (!body && (isFunction(node) || node.type === 'ClassBody')) this.inlineEnds.push(node.end);
    scope.tokens += `(${node.type}`;
    this.#references?.ancestors.push(node);
    for (const key in node) {
      if (!UNHASHED_KEYS.has(key) && !(body && (key === 'body' || key === 'params')))
        this.#visitKey(node, key, scope, role);
    }
    if (body) this.#visitFunction(node, body, scope, role);
    this.#references?.ancestors.pop();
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
      const bare = withoutTypes(item);
      const isName = bare.type === 'Identifier' || bare.type === 'JSXIdentifier';
      if (isName && !namesNoValue(node, key)) this.#noteVariable(bare, scope);
      this.visit(item, scope, isName ? '' : roleOfChild(node, key, role));
    }
  }

  #noteVariable(variable: Node, scope: Scope): void {
    this.facts.noteValueName(String(variable.name));
    this.#references?.noteVariable(variable, scope);
  }

  #visitFunction(fn: Node, body: Node, parent: Scope, role: string): void {
    const signature = openScope(parent.id, parent.childCount);
    this.#visitKey(fn, 'params', signature, role);
    const parameters = children(fn, 'params');
    // A function among the parameters is numbered as the parent's, and a parameter property is a field of its class.
    const isShared =
      signature.childCount > parent.childCount || parameters.some(({ type }) => type === 'TSParameterProperty');
    parent.tokens += isShared ? signature.tokens : parameters.map(shapeOf).join('');
    parent.childCount = signature.childCount;

    const id = `${parent.id}${parent.id && '.'}${parent.childCount++}`;
    const { start, end } = fn;
    const text = this.#hash(this.#text.slice(start, end));
    const label = labelOf(fn, role);
    const outlined = { id, label, start, bodyStart: body.start, end, syntax: '', text, names: '', uses: '' };
    this.functions.push(outlined);
    // Strictness shows on a function that was never called.
    parent.tokens += JSON.stringify(children(body, 'body').flatMap(({ directive }) => directive ?? []));
    const scope: Scope = { ...signature, id, childCount: 0 };
    if (withoutTypes(body).type === 'Identifier') this.#noteVariable(withoutTypes(body), scope);
    this.visit(body, scope, '');
    Object.assign(outlined, { syntax: this.#hash(scope.tokens) }, mentionsOf(scope));
  }
}

/** The function that a runner wrapped a whole module in. */
function wrapperOf(program: Node): Node | undefined {
  const [only, ...more] = children(program, 'body').filter(({ directive }) => !directive);
  const expression = more.length === 0 ? child(only, 'expression') : undefined;
  const wrapper = child(children(expression, 'properties')[0], 'value') ?? expression;
  return isFunction(wrapper) ? wrapper : undefined;
}

function outlineOfEmitted(text: string, { program }: Syntax): Outline | undefined {
  const wrapper = wrapperOf(program);
  const outliner = new Outliner(text, wrapper);
  outliner.visit(program, openScope('', 0), '');
  const { functions, inlineEnds, facts } = outliner;
  const evaluates = facts.names('eval');
  return facts.isOpaque ? undefined : { shell: '', functions, inlineEnds, evaluates, vite: viteLinksOf(wrapper) };
}

function outlineOfSource(file: string, text: string, { program, comments, goal }: Syntax): Outline | undefined {
  const nodes = children(program, 'body').filter((node) => !isTypeOnly(node));
  const links = new Links(nodes, text);
  const references = new References(links.imports);
  const outliner = new Outliner(text, undefined, references);
  const { functions, inlineEnds, facts } = outliner;
  const inertia = new Inertia(
    links.pieces.flatMap(({ code }) => code ?? []),
    links.imports,
  );
  let functionCount = 0;
  const byPiece = links.pieces.map(({ code, request, isOpenEnded }): Statement[] => {
    const scope = openScope('', functionCount);
    if (code) outliner.visit(code, scope, '');
    if (isOpenEnded) scope.uses.add(LOADS_MODULES);
    const added = scope.childCount - functionCount;
    functionCount = scope.childCount;
    const inert = code && request === '' ? inertia.of(code) : undefined;
    const lifted = references.importUses.takeLifted();
    return [
      ...lifted.map((name) => ({ syntax: digest(`read ${name}`), functionCount: 0, names: name, uses: '' })),
      { syntax: digest(request + scope.tokens), functionCount: added, ...mentionsOf(scope), ...inert },
    ];
  });
  if (facts.isOpaque) return undefined;

  const { exports, stars } = links;
  for (const { origin, from } of exports) if (from === undefined) facts.noteValueName(origin);
  const pragmas = comments.map(({ value }) => value).filter((comment) => PRAGMA.test(comment));
  const isTypeScript = /\.[cm]?tsx?$/.test(file);
  const requests = links.requests(
    (variables) =>
      !isTypeScript ||
      (variables.some((name) => facts.names(name)) && references.importUses.scopesInDoubt(variables).length === 0),
  );
  const statements = links.pieces.flatMap((piece, index): Statement[] => {
    const [request, own = []] = [requests.get(piece), byPiece[index]];
    if (request === 'idle') return [];
    if (piece.code) return own;
    const usage = isTypeScript && piece.variables ? facts.describeUsage(piece.variables, references.importUses) : '';
    const loads = request && isOwnSpecifier(request.from) ? request : undefined;
    return own.map((one) => ({ ...one, syntax: digest(one.syntax + usage), loads }));
  });
  const imports = links.imports.map((link) =>
    isTypeScript && !facts.names(link.name) ? { ...link, isElided: true } : link,
  );
  const described = facts.describe(program, isTypeScript);
  const hashbang = child(program, 'hashbang')?.value;
  const frame = digest(JSON.stringify([goal, hashbang, links.isModule, links.unboundExports, described, pragmas]));
  const shell = digest(JSON.stringify([frame, statements.map(({ syntax }) => syntax), imports, exports]));
  const evaluates = facts.names('eval');
  // JSX calls a factory that it does not name.
  const isDivisible = !evaluates && !facts.hasJsx && links.areAllPlain;
  const isPlainModule = links.isModule && goal === MODULE_GOAL && links.unboundExports.length === 0;
  const instructsTransformer = hashbang !== undefined || described !== undefined || pragmas.length > 0;
  // A piece has a second statement where Vite reads an import ahead of it.
  const onlyBindsAndRequests = links.pieces.every(({ code, loads }, index) =>
    code ? byPiece[index]?.length === 1 : isOwnSpecifier(loads?.from ?? ''),
  );
  const isInert = isPlainModule && !instructsTransformer && inertia.isAllInert && onlyBindsAndRequests;
  const parts = isDivisible
    ? { frame, statements, imports, exports, stars, blind: blindExportsOf(links, references), isInert }
    : undefined;
  return { shell, functions, inlineEnds, evaluates, parts };
}

/** Undefined where the module must count by its bytes. `emitted` is code as a runner evaluated it. */
export function outlineOf(file: string, text: string, form: 'source' | 'emitted'): Outline | undefined {
  const syntax = form === 'source' && HOISTED_CALL.test(text) ? undefined : parse(file, text);
  if (!syntax) return undefined;
  return form === 'source' ? outlineOfSource(file, text, syntax) : outlineOfEmitted(text, syntax);
}
