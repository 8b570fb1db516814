import { EVERY_EXPORT, type Link, type Outline, type Request } from '../../../machines/contracts/outline.ts';
import { isOwnSpecifier } from '../../../machines/policy/paths.ts';
import { boundNames, child, children, nameOf, type Node } from './syntax.ts';

/** The origin of a default export, which has no variable of its own. */
export const DEFAULT_VALUE = '*default*';
const PLAIN_NAME = /^[^\s.*()?~]+$/;

/** A top-level statement, less the names that it imports or exports. */
interface Piece {
  /** What it evaluates. */
  code: Node | undefined;
  /** Stands for the module that it loads. */
  request: string;
  /** It passes on the exports of a module that we do not read. */
  isOpenEnded?: boolean;
  /** Of an import: those that it binds. */
  variables?: string[] | undefined;
  /** Of a request with no attribute or phase. Here `isKept` does not yet go by how the variables are used. */
  loads?: Request | undefined;
  /** It is `export { a } from`, with a value among its names. */
  forwardsNames?: boolean;
}

function valueSpecifiers(node: Node): Node[] {
  return children(node, 'specifiers').filter(({ importKind, exportKind }) => (importKind ?? exportKind) !== 'type');
}

/** Takes a module's imported and exported names out of its statements. */
export class Links {
  readonly imports: Link[] = [];
  readonly exports: Link[] = [];
  readonly stars: string[] = [];
  readonly pieces: Piece[] = [];
  readonly isModule: boolean;
  readonly #text: string;

  constructor(statements: Node[], text: string) {
    this.#text = text;
    this.isModule = statements.some(({ type }) => /^(?:Import|Export)/.test(type));
    for (const statement of statements) this.#add(statement);
  }

  /** False if a name is a string that would not survive in a list, or stands twice, which a transformer may reject. */
  get areAllPlain(): boolean {
    const lists = [this.#variables(), this.exports.map(({ name }) => name)];
    if (lists.some((names) => new Set(names).size < names.length)) return false;
    return [...this.imports, ...this.exports].every(
      ({ name, origin }) => PLAIN_NAME.test(name) && (PLAIN_NAME.test(origin) || origin.startsWith(EVERY_EXPORT)),
    );
  }

  /** What it exports without a variable of that name. TypeScript takes each for a type, and drops it. */
  get unboundExports(): Link[] {
    const variables = new Set([...this.#variables(), DEFAULT_VALUE]);
    return this.exports.filter(({ origin, from }) => from === undefined && !variables.has(origin));
  }

  #variables(): string[] {
    return [...this.imports.map(({ name }) => name), ...this.pieces.flatMap(({ code }) => boundNames(code))];
  }

  #add(node: Node): void {
    const from = nameOf(child(node, 'source'));
    const declaration = child(node, 'declaration');
    if (node.type === 'ImportDeclaration') {
      for (const specifier of valueSpecifiers(node)) {
        const whole = specifier.type === 'ImportDefaultSpecifier' ? 'default' : EVERY_EXPORT;
        const origin = nameOf(child(specifier, 'imported')) ?? whole;
        this.imports.push({ name: nameOf(child(specifier, 'local')) ?? '', origin, from });
      }
    } else if (node.type === 'ExportAllDeclaration') {
      const name = nameOf(child(node, 'exported'));
      if (name === undefined) this.stars.push(from ?? '');
      else this.exports.push({ name, origin: EVERY_EXPORT, from });
    } else if (node.type === 'ExportNamedDeclaration') {
      for (const name of boundNames(declaration)) this.exports.push({ name, origin: name });
      for (const specifier of valueSpecifiers(node)) {
        const [name = '', origin = ''] = ['exported', 'local'].map((key) => nameOf(child(specifier, key)));
        this.exports.push({ name, origin, from });
      }
      if (declaration) this.pieces.push({ code: declaration, request: '' });
    } else {
      if (node.type === 'ExportDefaultDeclaration') this.exports.push({ name: 'default', origin: DEFAULT_VALUE });
      this.pieces.push({ code: node, request: '' });
    }
    if (from !== undefined) this.#request(node, from);
  }

  #request(node: Node, from: string): void {
    const isStar = node.type === 'ExportAllDeclaration' && !child(node, 'exported');
    // TypeScript may drop a statement that lists no value, but never a bare `import 'a'`.
    const isBare = /^import\s*$/.test(this.#text.slice(node.start, child(node, 'source')?.start));
    const listed = [children(node, 'specifiers'), valueSpecifiers(node)].map(({ length }) => length > 0);
    const attributes = children(node, 'attributes').map(({ start, end }) => this.#text.slice(start, end));
    // The tree does not tell `assert` from `with`, and each version of Node may reject one.
    const asserts = /^\s*assert\b/.test(this.#text.slice(child(node, 'source')?.end, node.end));
    const request = JSON.stringify([node.type, from, node.phase, isStar, isBare, listed, attributes, asserts]);
    const bound = valueSpecifiers(node).map((specifier) => nameOf(child(specifier, 'local')) ?? '');
    const isImport = node.type === 'ImportDeclaration';
    const form = isImport ? 'import' : isStar ? 'star' : 're-export';
    const isKept = isBare || node.type === 'ExportAllDeclaration' || bound.length > 0;
    this.pieces.push({
      code: undefined,
      request,
      isOpenEnded: isStar && !isOwnSpecifier(from),
      variables: isImport ? bound : undefined,
      loads: attributes.length === 0 && !node.phase ? { from, form, isKept } : undefined,
      forwardsNames: !isImport && bound.length > 0,
    });
  }

  /** A re-export is idle, and does nothing when it runs, if an earlier statement has loaded its module. */
  requests(isSurelyUsed: (variables: string[]) => boolean): Map<Piece, Request | 'idle'> {
    const loaded = new Set<string>();
    const requests = new Map<Piece, Request | 'idle'>();
    for (const piece of this.pieces) {
      const { loads, variables = [], forwardsNames } = piece;
      if (!loads) continue;
      const isKept = loads.isKept && (variables.length === 0 || isSurelyUsed(variables));
      requests.set(piece, forwardsNames && loaded.has(loads.from) ? 'idle' : { ...loads, isKept });
      if (isKept) loaded.add(loads.from);
    }
    return requests;
  }
}

/** Vite exports through getters, all defined before the module runs. Undefined if this is not its wrapper. */
export function viteLinksOf(wrapper: Node | undefined): Outline['vite'] {
  if (!children(wrapper, 'params').some((parameter) => nameOf(parameter) === '__vite_ssr_exports__')) return undefined;
  const statementsOf = (node: Node | undefined): Node[] =>
    node?.type === 'BlockStatement' ? children(node, 'body').flatMap(statementsOf) : node ? [node] : [];
  const links: Outline['vite'] = { getters: [], targets: [] };
  for (const statement of statementsOf(child(wrapper, 'body'))) {
    const awaited = child(child(children(statement, 'declarations')[0], 'init'), 'argument');
    const call = awaited ?? child(statement, 'expression');
    const callee = nameOf(child(call, 'callee'));
    const [name, getter] = children(call, 'arguments');
    if (callee === '__vite_ssr_exportName__' && getter) links.getters.push([nameOf(name) ?? '', getter.end]);
    if (callee === '__vite_ssr_import__') links.targets.push(nameOf(name) ?? '');
  }
  return links;
}
