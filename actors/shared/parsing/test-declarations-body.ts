import { chainOf, shapeOf, walk, type Scope } from './test-declarations-scope.ts';
import { child, children, isFunction, nameOf, type Node } from './syntax.ts';

/** What the code of one test does, with the functions of its file that it calls. */
export interface Body {
  assertions: Node[];
  helpers: Set<string>;
  subjects: Set<string>;
  words: Set<string>;
  guards: Node[];
  exit: 'skipped' | 'todo' | 'returns' | undefined;
}

const ASSERTING_NAME = /^(?:assert|expect|should|verify|ensure|must|check)(?![a-z])/;
/** The methods of a test's context in tape, tap, ava and node:test. */
const CONTEXT_ASSERTION =
  /^(?:assert|expect|ok|notOk|true|false|truthy|falsy|is|not|like|same|notSame|has|type|error|ifError|fail|regex|match\w*|snapshot|\w*equals?|\w*throws?\w*|rejects|resolves)$/i;
const FILLER = /^(?:assert|expect|t|to[A-Z]\w*|\w*[eE]qual|is|ok|to|be|not)$/;

/** Undefined where only a run could tell. */
export function truthOf(node: Node | undefined): boolean | undefined {
  if (node?.type === 'Literal') return Boolean(node.value);
  const negated = node?.operator === '!' ? truthOf(child(node, 'argument')) : undefined;
  return negated === undefined ? undefined : !negated;
}

function swallowsErrors(node: Node): boolean {
  const handler = child(child(node, 'handler'), 'body');
  return handler !== undefined && children(handler, 'body').length === 0 && !child(node, 'finalizer');
}

/** Calls `visit` for what can fail a test: not a branch that is never taken, nor what follows a return. */
function walkLive(root: Node, visit: (node: Node) => boolean | void): void {
  walk(root, (node) => {
    if (visit(node) === false || swallowsErrors(node)) return false;
    const truth = node.type === 'IfStatement' ? truthOf(child(node, 'test')) : undefined;
    const statements = node.type === 'BlockStatement' ? children(node, 'body') : [];
    const end = statements.findIndex(({ type }) => type === 'ReturnStatement');
    if (truth === undefined && end < 0) return true;
    const live = end < 0 ? [child(node, truth ? 'consequent' : 'alternate')] : statements.slice(0, end + 1);
    for (const part of live) if (part) walkLive(part, visit);
    return false;
  });
}

/** `assert.ok(true)` and `expect(1).toBe(1)` check nothing; `assert.fail('why')` and `expect.assertions(2)` are no claims. */
function isHollow(names: string[], calls: Node[]): boolean {
  if (names.some((name) => /^(?:fail|unreachable)$/.test(name))) return false;
  const args = calls.flatMap((call) => children(call, 'arguments'));
  return /^(?:assert|expect|t)$/.test(names[0] ?? '') && args.every(({ type }) => type === 'Literal');
}

export class BodyReader {
  readonly #scope: Scope;
  readonly #isDeclaration: (node: Node) => boolean;

  /** What `isDeclaration` picks out is a test of its own, and no part of the body around it. */
  constructor(scope: Scope, isDeclaration: (node: Node) => boolean) {
    this.#scope = scope;
    this.#isDeclaration = isDeclaration;
  }

  /** `code` is a function, or a whole program. */
  read(code: Node): Body {
    const sets = { helpers: new Set<string>(), subjects: new Set<string>(), words: new Set<string>() };
    const body: Body = { ...sets, assertions: [], guards: [], exit: undefined };
    const seen = new Set([code]);
    const block = child(code, 'body') ?? code;
    const statements = isFunction(code) && block.type !== 'BlockStatement' ? [block] : children(block, 'body');
    for (const statement of statements) {
      const hasAsserted = body.assertions.length > 0;
      this.#collect(statement, code, body, seen);
      this.#noteExits(statement, code, body, body.assertions.length > 0 && (hasAsserted || !child(statement, 'test')));
      if (statement.type === 'ReturnStatement') break;
    }
    return body;
  }

  #collect(root: Node, owner: Node, body: Body, seen: Set<Node>): void {
    const { imports, functions, values } = this.#scope;
    const counted = new Set<Node>();
    walkLive(root, (node) => {
      // A function of the file counts where it is used.
      if (this.#isDeclaration(node) || node.type === 'ImportDeclaration') return false;
      if (owner.type === 'Program' && isFunction(node) && [...functions.values()].includes(node)) return false;
      const word = node.type === 'Identifier' || node.type === 'Literal' ? nameOf(node) : undefined;
      if (word !== undefined && !FILLER.test(word)) body.words.add(word);
      const name = node.type === 'Identifier' ? (word ?? '') : '';
      const imported = imports.get(name);
      if (imported?.origin === 'project') body.subjects.add(imported.name).add(imported.module);
      const local = functions.get(name) ?? values.get(name);
      if (local && !seen.has(local)) this.#collect(local, isFunction(local) ? local : owner, body, seen.add(local));

      if (node.type === 'ThrowStatement') body.assertions.push(node);
      if ((node.type !== 'CallExpression' && node.type !== 'MemberExpression') || counted.has(node)) return true;
      const { names, calls } = chainOf(node);
      const [first = '', second] = names;
      const origin = imports.get(first)?.origin;
      if (origin === 'project' && second) body.subjects.add(second);
      if (this.#asserts(names, calls, owner)) {
        for (let link: Node | undefined = node; link; link = child(link, 'callee') ?? child(link, 'object'))
          counted.add(link);
        if (!isHollow(names, calls)) body.assertions.push(node);
      } else if (node.type === 'CallExpression') {
        if (origin === 'helper') body.helpers.add(names.join('.'));
        if (second) body.subjects.add(`.${names.at(-1)}`);
      }
      return true;
    });
  }

  #asserts(names: string[], calls: Node[], owner: Node): boolean {
    const [first = '', second = ''] = names;
    const origin = this.#scope.imports.get(first)?.origin;
    if (names.includes('should')) return true;
    if (calls.length === 0 || origin === 'project' || this.#scope.functions.has(first)) return false;
    const isContext = first === 't' || children(owner, 'params').some((param) => nameOf(param) === first);
    const isAssertingMethod = /^(?:assert|expect)/.test(names.at(-1) ?? '');
    return (
      origin === 'assertions' ||
      ASSERTING_NAME.test(first) ||
      isAssertingMethod ||
      (isContext && CONTEXT_ASSERTION.test(second))
    );
  }

  /** A return after an assertion only narrows a type, or ends the test. */
  #noteExits(statement: Node, owner: Node, body: Body, hasAsserted: boolean): void {
    const context = nameOf(children(owner, 'params')[0]);
    const visit = (root: Node, conditions: Node[]): void =>
      walkLive(root, (node) => {
        if (isFunction(node) || node.type === 'CatchClause' || node.type === 'SwitchStatement') return false;
        const test = node.type === 'IfStatement' ? child(node, 'test') : undefined;
        if (test && truthOf(test) === undefined) {
          for (const branch of [child(node, 'consequent'), child(node, 'alternate')])
            if (branch) visit(branch, [...conditions, test]);
          return false;
        }
        const { names } = chainOf(node.type === 'CallExpression' ? node : undefined);
        const isOnContext = names.length === 1 || (names.length === 2 && [context, 'this'].includes(names[0]));
        const mark = isOnContext ? /^(?:skip|todo)$/.exec(names.at(-1) ?? '')?.[0] : undefined;
        const result = child(node, 'argument');
        const isBare = !result || /^(?:Literal|Identifier undefined)|\b(?:end|done)\b/.test(shapeOf(result));
        const isLast = conditions.length === 0 && children(child(owner, 'body'), 'body').at(-1) === statement;
        if (!mark && !(node.type === 'ReturnStatement' && isBare && !hasAsserted && !isLast)) return true;
        const [reason] = mark ? children(node, 'arguments') : [];
        const all = reason && !reason.type.endsWith('Literal') ? [...conditions, reason] : conditions;
        if (all.length > 0) body.guards.push(...all.filter((one) => !body.guards.includes(one)));
        else body.exit ??= mark === 'skip' ? 'skipped' : mark ? 'todo' : 'returns';
        return false;
      });
    visit(statement, []);
  }
}
