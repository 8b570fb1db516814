import { parseSync, type Comment, type ParserOptions } from 'oxc-parser';

/** The tree is walked by its keys, so that syntax we have never heard of still counts. */
export interface Node {
  type: string;
  start: number;
  end: number;
  [key: string]: unknown;
}

export interface Syntax {
  program: Node;
  comments: Comment[];
  /** How it parsed. An edit that changes this changes what is an early error. */
  goal: string;
}

const TYPE_WRAPPERS = new Set([
  'TSAsExpression',
  'TSSatisfiesExpression',
  'TSNonNullExpression',
  'TSTypeAssertion',
  'TSInstantiationExpression',
]);
const TYPE_DECLARATIONS = new Set(['TSInterfaceDeclaration', 'TSTypeAliasDeclaration', 'TSDeclareFunction']);

export function isNode(value: unknown): value is Node {
  return typeof value === 'object' && value !== null && 'type' in value;
}

export function child(node: Node | undefined, key: string): Node | undefined {
  const value = node?.[key];
  return isNode(value) ? value : undefined;
}

export function children(node: Node | undefined, key: string): Node[] {
  const value = node?.[key];
  return Array.isArray(value) ? value.filter(isNode) : [];
}

export function isFunction(node: Node | undefined): boolean {
  const type = node?.type;
  return type === 'ArrowFunctionExpression' || type === 'FunctionExpression' || type === 'FunctionDeclaration';
}

export function withoutTypes(node: Node): Node {
  const inner = TYPE_WRAPPERS.has(node.type) ? child(node, 'expression') : undefined;
  return inner ? withoutTypes(inner) : node;
}

export function holds(parent: Node | undefined, key: string, node: Node): boolean {
  const found = child(parent, key);
  return found !== undefined && withoutTypes(found) === node;
}

export function isTypeOnly(node: Node): boolean {
  // `declare` on a class field decides whether the field exists, so that one stays.
  if (TYPE_DECLARATIONS.has(node.type) || (node.declare && node.type !== 'PropertyDefinition')) return true;
  if (node.type === 'ImportDeclaration') return node.importKind === 'type';
  const declaration = child(node, 'declaration');
  return node.type.startsWith('Export') && node.type !== 'ExportSpecifier'
    ? node.exportKind === 'type' || (declaration !== undefined && isTypeOnly(declaration))
    : false;
}

/** The name of an identifier, or the value of a literal key. */
export function nameOf(node: Node | undefined): string | undefined {
  const name = node?.type === 'Literal' ? node.value : node?.name;
  return typeof name === 'string' || typeof name === 'number' ? String(name) : undefined;
}

/** Undefined where the text has a syntax error or an early error under every reading. */
export function parse(file: string, text: string): Syntax | undefined {
  const isPlainScript = /\.[cm]?js$/.test(file);
  const goals: ParserOptions[] = [
    { sourceType: 'module' },
    { sourceType: 'commonjs' },
    ...(isPlainScript ? [{ sourceType: 'module', lang: 'jsx' } as const] : []),
  ];
  for (const goal of goals) {
    const result = parseSync(file, text, { ...goal, preserveParens: false, showSemanticErrors: true });
    if (result.errors.length > 0) continue;
    return { program: result.program as unknown as Node, comments: result.comments, goal: JSON.stringify(goal) };
  }
  return undefined;
}

/** The variables that a declaration or a pattern binds. */
export function boundNames(node: Node | undefined): string[] {
  if (!node || isTypeOnly(node)) return [];
  switch (node.type) {
    case 'Identifier':
      return [String(node.name)];
    case 'VariableDeclaration':
      return children(node, 'declarations').flatMap(boundNames);
    case 'ObjectPattern':
      return children(node, 'properties').flatMap(boundNames);
    case 'ArrayPattern':
      return children(node, 'elements').flatMap(boundNames);
    case 'Property':
      return boundNames(child(node, 'value'));
    case 'AssignmentPattern':
      return boundNames(child(node, 'left'));
    case 'RestElement':
      return boundNames(child(node, 'argument'));
    default:
      return boundNames(child(node, 'id'));
  }
}
