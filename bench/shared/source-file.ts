import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseSync, visitorKeys, type Node, type Span } from 'oxc-parser';

export interface SourceFile {
  path: string;
  text: string;
  /** Every node that exists at run time, in source order. */
  sites: Site[];
}

export interface Site {
  file: SourceFile;
  node: Node;
  parent: Node | undefined;
  /** The innermost function around the node; none for top-level code. */
  owner: FunctionSite | undefined;
}

export interface FunctionSite {
  file: SourceFile;
  /** `path:line:column`, unique within a subject. */
  id: string;
  node: Node;
  body: Node;
}

/** Replaces the span with the text. */
export interface Splice extends Span {
  text: string;
}

const TYPE_ONLY_KEYS = new Set(['typeAnnotation', 'typeArguments', 'typeParameters', 'returnType']);
const TYPE_ONLY_NODES = new Set(['TSTypeAliasDeclaration', 'TSInterfaceDeclaration']);
const FUNCTION_NODES = new Set(['FunctionDeclaration', 'FunctionExpression', 'ArrowFunctionExpression']);

export function locate({ path, text }: SourceFile, offset: number): string {
  const lines = text.slice(0, offset).split('\n');
  return `${path}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
}

function childrenOf(node: Node): Node[] {
  const fields = node as unknown as Record<string, Node | (Node | null)[] | null | undefined>;
  return (visitorKeys[node.type] ?? [])
    .filter((key) => !TYPE_ONLY_KEYS.has(key))
    .flatMap((key) => fields[key] ?? [])
    .filter((child): child is Node => child !== null && !TYPE_ONLY_NODES.has(child.type));
}

function asFunction(file: SourceFile, node: Node): FunctionSite | undefined {
  if (!FUNCTION_NODES.has(node.type) || !('body' in node) || !node.body) return undefined;
  return { file, id: locate(file, node.start), node, body: node.body as Node };
}

export function parseSourceFile(root: string, path: string): SourceFile {
  const file: SourceFile = { path, text: readFileSync(join(root, path), 'utf8'), sites: [] };
  function visit(node: Node, parent: Node | undefined, outer: FunctionSite | undefined): void {
    const owner = asFunction(file, node) ?? outer;
    file.sites.push({ file, node, parent, owner });
    for (const child of childrenOf(node)) visit(child, node, owner);
  }
  visit(parseSync(path, file.text, { preserveParens: true }).program, undefined, undefined);
  return file;
}

export function functionsOf(file: SourceFile): FunctionSite[] {
  return file.sites.flatMap(({ node, owner }) => (owner?.node === node ? [owner] : []));
}

export function insertAt(offset: number, text: string): Splice {
  return { start: offset, end: offset, text };
}

/** Makes the statement the first thing that the function does. */
export function prependStatement({ body }: FunctionSite, statement: string): Splice[] {
  if (body.type !== 'BlockStatement')
    return [insertAt(body.start, `{ ${statement} return `), insertAt(body.end, '; }')];
  const lastDirective = body.body.findLast((child) => 'directive' in child && child.directive);
  return [lastDirective ? insertAt(lastDirective.end, `; ${statement}`) : insertAt(body.start + 1, ` ${statement}`)];
}

/** A statement that never has an effect, though no tool can prove that and drop it. */
export function inertStatement(tag: number): string {
  return `if (globalThis.neverSet === ${tag}) throw new Error('unreachable');`;
}

export function applySplices(text: string, splices: readonly Splice[]): string {
  return splices
    .toSorted((left, right) => right.start - left.start)
    .reduce((result, splice) => result.slice(0, splice.start) + splice.text + result.slice(splice.end), text);
}
