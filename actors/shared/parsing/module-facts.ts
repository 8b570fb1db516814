import type { ImportUses } from './import-uses.ts';
import { child, children, nameOf, type Node } from './syntax.ts';

/** Syntax that a runtime or transformer may reject, or must add an import for, wherever it stands. */
const DEMANDING = /^(?:JSX|TSEnumDeclaration|TSModuleDeclaration|TSParameterProperty|TSTypeAssertion|AccessorProperty)/;
const EXPORTS = /^(?:module\s*\.\s*)?exports\b/;

/**
 * Collects what takes effect when a module is transformed or linked, even from a function that never runs.
 * It all belongs to the shell.
 */
export class ModuleFacts {
  /** Set when types or invalid syntax make the bytes the only safe measure. */
  isOpaque = false;
  readonly #text: string;
  readonly #facts = new Set<string>();
  readonly #valueNames = new Set<string>();

  constructor(text: string) {
    this.#text = text;
  }

  get hasJsx(): boolean {
    return this.#facts.has('JSX');
  }

  names(variable: string): boolean {
    return this.#valueNames.has(variable);
  }

  noteValueName(name: string): void {
    this.#valueNames.add(name);
  }

  note(node: Node): void {
    switch (node.type) {
      case 'Identifier':
        return;
      case 'Literal':
        if (node.regex) this.#checkPattern(node.regex as { pattern: string; flags: string });
        return;
      case 'Decorator':
        this.isOpaque = true;
        return;
      case 'ImportExpression':
      case 'MetaProperty':
        return this.#keep(node);
      case 'VariableDeclaration':
        if (String(node.kind).endsWith('using')) this.#facts.add('using');
        return;
      case 'ClassDeclaration':
      case 'ClassExpression':
        // Babel and swc reject an override where there is no parent.
        if (!node.superClass && children(child(node, 'body'), 'body').some(({ override }) => override))
          this.isOpaque = true;
        return;
      case 'JSXNamespacedName':
      case 'JSXSpreadChild':
        // A transformer that takes other JSX may reject these.
        this.#facts.add(node.type);
        return;
      case 'PropertyDefinition':
        // Babel rejects it by default.
        if (node.declare) this.#facts.add('declare');
        return;
      case 'CallExpression':
      case 'NewExpression':
        return this.#noteCall(node);
      case 'AssignmentExpression':
        return this.#noteAssignment(node);
      default:
        if (DEMANDING.test(node.type)) this.#facts.add(node.type.startsWith('JSX') ? 'JSX' : node.type);
    }
  }

  /** Undefined if there is nothing to tell. */
  describe(program: Node, isTypeScript: boolean): string | undefined {
    const facts = [[...this.#facts], isTypeScript ? this.#exportedTypes(program) : []];
    return facts.flat().length > 0 ? JSON.stringify(facts) : undefined;
  }

  /** What decides whether TypeScript drops an import, with its side effects, because no value uses it. */
  describeUsage(variables: string[], uses: ImportUses): string {
    const deciding = uses.scopesInDoubt(variables).map(({ start, end }) => this.#text.slice(start, end));
    return JSON.stringify([variables.some((name) => this.#valueNames.has(name)), deciding]);
  }

  /** TypeScript drops an export that names a type. */
  #exportedTypes(program: Node): string[] {
    return children(program, 'body')
      .filter(({ type, declare }) => declare || type === 'TSInterfaceDeclaration' || type === 'TSTypeAliasDeclaration')
      .map((statement) => nameOf(child(statement, 'id')) ?? '')
      .filter((name) => this.#valueNames.has(name));
  }

  #noteCall(call: Node): void {
    const callee = child(call, 'callee');
    const args = children(call, 'arguments');
    const usesImportMeta = [callee, ...args].some((part) => child(part, 'object')?.type === 'MetaProperty');
    if (usesImportMeta || nameOf(callee) === 'require') this.#keep(call);
    else if (nameOf(child(callee, 'property')) === 'defineProperty' && this.#isExports(args[0])) this.#keep(args[1]);
  }

  /** Node finds the named exports of CommonJS by reading the text, not by running it. */
  #noteAssignment(assignment: Node): void {
    const target = child(assignment, 'left');
    if (!this.#isExports(target)) return;
    this.#keep(target);
    for (const property of children(child(assignment, 'right'), 'properties')) this.#keep(child(property, 'key'));
  }

  #isExports(node: Node | undefined): boolean {
    return node !== undefined && EXPORTS.test(this.#text.slice(node.start, node.end));
  }

  #checkPattern({ pattern, flags }: { pattern: string; flags: string }): void {
    try {
      RegExp(pattern, flags);
    } catch {
      this.isOpaque = true;
    }
  }

  #keep(node: Node | undefined): void {
    if (node) this.#facts.add(this.#text.slice(node.start, node.end));
  }
}
