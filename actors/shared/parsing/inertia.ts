import type { Link, Statement } from '../../../machines/contracts/outline.ts';
import { boundNames, child, children, isFunction, nameOf, withoutTypes, type Node } from './syntax.ts';

/** The built-ins that an inert declaration may call. */
export const BUILT_INS = new Set(['Map', 'Set', 'WeakMap', 'WeakSet', 'Symbol', 'Error']);
/** What a module's wrapper binds, and what transformers call in the code that they add. */
const RESERVED = /^(?:__.*|require|module|exports|arguments|jest|vi|Reflect|regeneratorRuntime)$/;
const ARITHMETIC = new Set(['+', '-', '*', '/', '**', '<<', '|']);

function isConstant(typed: Node | undefined): boolean {
  const node = typed && withoutTypes(typed);
  if (node?.type === 'Literal') return typeof node.value === 'number' || typeof node.value === 'string';
  if (node?.type === 'UnaryExpression') return node.operator === '-' && isConstant(child(node, 'argument'));
  const isArithmetic = node?.type === 'BinaryExpression' && ARITHMETIC.has(String(node.operator));
  return isArithmetic && isConstant(child(node, 'left')) && isConstant(child(node, 'right'));
}

/** Finds the top-level declarations that run none of the project's code, cannot throw, and only bind their names. */
export class Inertia {
  /** Of the statements so far. */
  isAllInert = true;
  /** Reading any other variable may throw. */
  readonly #initialized: Set<string>;
  readonly #bound: Set<string>;
  #callsBuiltIns = false;

  constructor(statements: Node[], imports: Link[]) {
    this.#bound = new Set([...statements.flatMap(boundNames), ...imports.map(({ name }) => name)]);
    this.#initialized = new Set(statements.filter(isFunction).flatMap(boundNames)).add('undefined');
  }

  /** Call it for each statement, in order. */
  of(statement: Node): Pick<Statement, 'declares' | 'callsBuiltIns'> {
    const value = statement.type === 'ExportDefaultDeclaration' ? child(statement, 'declaration') : undefined;
    const found = this.#judge(value ?? statement, value !== undefined);
    this.isAllInert &&= found.declares !== undefined;
    // The value of a default export may have no name by which to follow it, so an edit to it counts as an effect.
    return value ? { callsBuiltIns: found.callsBuiltIns } : found;
  }

  #judge(statement: Node, isValue: boolean): Pick<Statement, 'declares' | 'callsBuiltIns'> {
    this.#callsBuiltIns = false;
    const declares = boundNames(statement);
    const isInert =
      (isValue ? this.#is(statement) : this.#declaresOnly(statement)) &&
      !declares.some((name) => RESERVED.test(name) || name in globalThis);
    if (/^(?:Variable|Class)Declaration$/.test(statement.type))
      for (const name of declares) this.#initialized.add(name);
    return isInert ? { declares, callsBuiltIns: this.#callsBuiltIns || undefined } : {};
  }

  #declaresOnly(node: Node): boolean {
    if (node.type !== 'VariableDeclaration') return /^(?:Function|Class)Declaration$/.test(node.type) && this.#is(node);
    return (
      !String(node.kind).endsWith('using') &&
      children(node, 'declarations').every(
        (one) =>
          child(one, 'id')?.type === 'Identifier' &&
          this.#is(child(one, 'init')) &&
          this.#initialized.add(boundNames(one).join()),
      )
    );
  }

  #is(typed: Node | undefined): boolean {
    const node = typed && withoutTypes(typed);
    if (!node || isFunction(node) || node.type === 'Literal' || isConstant(node)) return true;
    switch (node.type) {
      case 'Identifier':
        return this.#initialized.has(String(node.name));
      case 'TemplateLiteral':
        return children(node, 'expressions').every(isConstant);
      case 'ArrayExpression':
        return children(node, 'elements').every((element) => this.#is(element));
      case 'ObjectExpression':
        return children(node, 'properties').every(
          (one) => one.type === 'Property' && !one.computed && this.#is(child(one, 'value')),
        );
      case 'ClassDeclaration':
      case 'ClassExpression':
        return this.#isPlainClass(node);
      case 'NewExpression':
        return this.#isCollection(child(node, 'callee'), children(node, 'arguments'));
      case 'CallExpression':
        return this.#isSymbol(child(node, 'callee')) && children(node, 'arguments').every(isConstant);
      default:
        return false;
    }
  }

  /** The initializer of an instance's field runs only for code that has reached the class. */
  #isPlainClass(node: Node): boolean {
    const parent = child(node, 'superClass');
    return (
      (!parent || this.#isBuiltIn(parent, /^Error$/)) &&
      children(child(node, 'body'), 'body').every(
        ({ type, computed, static: isStatic }) =>
          !computed && (type === 'MethodDefinition' || (type === 'PropertyDefinition' && !isStatic)),
      )
    );
  }

  #isCollection(callee: Node | undefined, [items, ...more]: Node[]): boolean {
    if (!items) return this.#isBuiltIn(callee, /Map|Set/);
    const isList = more.length === 0 && withoutTypes(items).type === 'ArrayExpression';
    return isList && this.#isBuiltIn(callee, /^Set$/) && this.#is(items);
  }

  #isSymbol(callee: Node | undefined): boolean {
    const isFor =
      callee?.type === 'MemberExpression' && !callee.computed && nameOf(child(callee, 'property')) === 'for';
    return this.#isBuiltIn(isFor ? child(callee, 'object') : callee, /^Symbol$/);
  }

  #isBuiltIn(node: Node | undefined, which: RegExp): boolean {
    const name = node?.type === 'Identifier' ? String(node.name) : '';
    this.#callsBuiltIns = true;
    return BUILT_INS.has(name) && which.test(name) && !this.#bound.has(name);
  }
}
