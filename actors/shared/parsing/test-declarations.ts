import type { DeclaredTest, FileFacts } from '../../../machines/contracts/baseline.ts';
import { digest } from '../digest.ts';
import { child, children, isFunction, nameOf, parse, type Node } from './syntax.ts';
import { BodyReader, truthOf } from './test-declarations-body.ts';
import { chainOf, scopeOf, shapeOf, walk, type Scope } from './test-declarations-scope.ts';

type Declarations = Pick<FileFacts, 'tests' | 'hasFocus' | 'functions'>;

/** What a test takes over from all that encloses it. */
interface Setting extends Pick<DeclaredTest, 'titles' | 'mode' | 'isTable' | 'subjects'> {
  guards: Node[];
  isFocused: boolean;
}

const DECLARER = /^([xf]?)(?:(test|it|specify)|describe|suite|context)$/;
const MODIFIER =
  /^(?:skip|only|todo|fails|failing|each|for|skipIf|runIf|concurrent|sequential|serial|shuffle|test|it|describe|suite)$/;
const EXPORTS = /^(?:export |(?:module\.)?exports\b)/m;
const HOOK = /^(?:before|beforeEach|beforeAll)$/;
const MODES = new Map<string, DeclaredTest['mode']>([
  ['skip', 'skipped'],
  ['todo', 'todo'],
  ['fails', 'inverted'],
  ['failing', 'inverted'],
  ['expectFailure', 'inverted'],
]);

class TestFile {
  readonly #text: string;
  readonly #scope: Scope;
  readonly #reader: BodyReader;
  readonly #found: { test: DeclaredTest; isFocused: boolean }[] = [];
  readonly #wrapped = new Set<Node>();
  #hasFocus = false;

  constructor(text: string, scope: Scope) {
    this.#text = text;
    this.#scope = scope;
    this.#reader = new BodyReader(scope, (node) => this.#declarer(node) !== undefined);
  }

  read(program: Node): Declarations {
    const top: Setting = { titles: [], mode: 'runs', guards: [], isTable: false, isFocused: false, subjects: [] };
    this.#findWrapped(program);
    this.#visitSuite(program, top);
    // A script that asserts as it loads is one test, unless it is there to be imported.
    if (this.#found.length === 0 && !EXPORTS.test(this.#text)) this.#add(program, top, true);
    const isLeftOut = (mode: string, isFocused: boolean): boolean => this.#hasFocus && !isFocused && mode === 'runs';
    return {
      tests: this.#found.map(({ test, isFocused }) =>
        isLeftOut(test.mode, isFocused) ? { ...test, mode: 'unfocused' } : test,
      ),
      hasFocus: this.#hasFocus,
      functions: [...this.#scope.functions].map(([name, code]) => {
        const { assertions, helpers } = this.#reader.read(code);
        return [name, assertions.length + helpers.size > 0];
      }),
    };
  }

  /** Outside any test, `scenario('a title', () => { assert... })` declares one, through a wrapper of the project's. */
  #findWrapped(program: Node): void {
    walk(program, (node) => {
      if (node.type === 'FunctionDeclaration' || node.type === 'VariableDeclarator') return false;
      if (node.type !== 'CallExpression') return true;
      const declarer = this.#declarer(node);
      if (declarer) return !declarer.isTest;
      const [name = '', ...modifiers] = chainOf(node).names;
      const [title, ...rest] = children(node, 'arguments');
      const code = rest.findLast(isFunction);
      const hasTitle = typeof title?.value === 'string' || title?.type === 'TemplateLiteral';
      if (!code || !hasTitle || !modifiers.every((one) => MODIFIER.test(one))) return !/^(?:before|after)/.test(name);
      if (this.#reader.read(code).assertions.length === 0) return true;
      this.#wrapped.add(node);
      return false;
    });
  }

  /** The standard name for what a variable stands for: an import under another name, a uvu suite, `test.extend()`. */
  #standardName(name: string): string {
    const imported = this.#scope.imports.get(name);
    if (imported?.origin === 'runner' && imported.name !== name) return imported.name;
    if (imported?.origin === 'runner' && name === 'tap') return 'test';
    const value = this.#scope.values.get(name);
    const [first = ''] = chainOf(child(value, 'consequent') ?? value).names;
    if (!DECLARER.test(first)) return name;
    return value?.type === 'CallExpression' && first === 'suite' ? 'test' : first;
  }

  #declarer(node: Node): { isTest: boolean; modifiers: string[]; calls: Node[] } | undefined {
    if (node.type !== 'CallExpression') return undefined;
    const { names, calls } = chainOf(node);
    const args = children(node, 'arguments');
    const hasCode = args.some(isFunction);
    const isSubtest = (names[1] === 'test' && hasCode) || this.#wrapped.has(node);
    const [, prefix, test] = DECLARER.exec(isSubtest ? 'test' : this.#standardName(names[0] ?? '')) ?? [];
    const modifiers = names.slice(1);
    if (prefix === undefined || args.length === 0 || !modifiers.every((name) => MODIFIER.test(name))) return undefined;
    const isTest = test !== undefined && !modifiers.some((name) => name === 'describe' || name === 'suite');
    if (!isTest && args.length === 1 && !hasCode) return undefined;
    return { isTest, calls, modifiers: [...modifiers, ...(prefix === 'x' ? ['skip'] : prefix ? ['only'] : [])] };
  }

  #visitSuite(code: Node, outer: Setting): void {
    const setting = { ...outer };
    for (const statement of children(child(code, 'body') ?? code, 'body')) {
      const call = child(statement, 'expression');
      const hook = HOOK.test(chainOf(call).names.join('.')) ? children(call, 'arguments').find(isFunction) : undefined;
      if (!hook) continue;
      const { subjects, exit } = this.#reader.read(hook);
      setting.subjects = [...setting.subjects, ...subjects];
      if (exit === 'skipped') setting.mode = exit;
    }
    this.#visit(child(code, 'body') ?? code, setting);
  }

  #visit(root: Node, setting: Setting): void {
    walk(root, (node) => {
      if (this.#declarer(node)) return (this.#declare(node, setting), false);
      const condition = node.type === 'IfStatement' ? child(node, 'test') : undefined;
      const isLoop =
        node.type.startsWith('For') || (node.type === 'CallExpression' && chainOf(node).names.includes('forEach'));
      const statements = node.type === 'BlockStatement' || node.type === 'Program' ? children(node, 'body') : [];
      const end = statements.findIndex(({ type }) => type === 'ReturnStatement');
      if (condition) {
        for (const [key, runsIf] of [
          ['consequent', true],
          ['alternate', false],
        ] as const) {
          const branch = child(node, key);
          if (branch) this.#visit(branch, guarded(setting, condition, runsIf));
        }
      } else if (end >= 0) {
        for (const [index, statement] of statements.entries()) {
          this.#visit(statement, index > end ? { ...setting, mode: 'skipped' } : setting);
        }
      } else if (isLoop && !setting.isTable) this.#visit(node, { ...setting, isTable: true });
      else return true;
      return false;
    });
  }

  #declare(call: Node, outer: Setting): void {
    const { isTest, modifiers = [], calls = [] } = this.#declarer(call) ?? {};
    const args = children(call, 'arguments');
    let setting = { ...outer, titles: [...outer.titles, this.#titleOf(args[0])] };
    const mark = (name: string, condition?: Node): void => {
      const mode = MODES.get(name);
      if (name === 'only' && truthOf(condition) !== false) setting.isFocused = this.#hasFocus = true;
      else if (mode && condition) setting = guarded(setting, condition, false, mode);
      else if (mode) setting.mode = mode;
    };
    for (const name of modifiers) mark(name);
    for (const modifier of calls.slice(0, -1)) {
      const [argument] = children(modifier, 'arguments');
      const name = chainOf(modifier).names.at(-1);
      if (argument && (name === 'skipIf' || name === 'runIf')) setting = guarded(setting, argument, name === 'runIf');
      else if (argument?.type === 'ArrayExpression' && children(argument, 'elements').length === 0) mark('skip');
      else setting.isTable = true;
    }
    for (const options of args.map((arg) => this.#scope.values.get(nameOf(arg) ?? '') ?? arg)) {
      for (const option of children(options, 'properties'))
        mark(nameOf(child(option, 'key')) ?? '', child(option, 'value'));
    }

    const named = args.slice(1).findLast(({ type }) => type === 'Identifier' || type === 'CallExpression');
    const code =
      args.findLast(isFunction) ?? this.#scope.functions.get(nameOf(named) ?? '') ?? (named && asFunction(named));
    const countBefore = this.#found.length;
    if (code && args.includes(code)) {
      const { exit, guards } = this.#reader.read(code);
      this.#visitSuite(code, { ...setting, mode: exit ?? setting.mode, guards: [...setting.guards, ...guards] });
    }
    // A test that only holds subtests is their suite.
    if (isTest)
      this.#add(
        code ?? asFunction(call),
        code ? setting : { ...setting, mode: 'todo' },
        this.#found.length > countBefore,
      );
  }

  #add(code: Node, setting: Setting, onlyIfItAsserts: boolean): void {
    const body = this.#reader.read(code);
    if (onlyIfItAsserts && body.assertions.length === 0) return;
    const block = child(code, 'body') ?? code;
    const titleWords = setting.titles.at(-1)?.match(/[\p{L}\d]+/gu) ?? [];
    const test: DeclaredTest = {
      titles: setting.titles,
      body: digest(shapeOf(block)),
      expectations: digest(body.assertions.map(shapeOf).join()),
      mode: setting.mode === 'runs' ? (body.exit ?? 'runs') : setting.mode,
      guards: [...setting.guards, ...body.guards].map((guard) => this.#digestOf(guard)),
      assertions: body.assertions.length,
      helpers: [...body.helpers],
      isEmpty: block.type === 'BlockStatement' && children(block, 'body').length === 0,
      isTable: setting.isTable,
      subjects: [...new Set([...setting.subjects, ...body.subjects])],
      words: [...new Set([...titleWords, ...body.words])],
    };
    this.#found.push({ test, isFocused: setting.isFocused });
  }

  /** With the values of the file's variables in it, since flipping one of those changes the condition. */
  #digestOf(guard: Node): string {
    const parts = [guard];
    walk(guard, (node) => {
      const value = node.type === 'Identifier' ? this.#scope.values.get(nameOf(node) ?? '') : undefined;
      if (value) parts.push(value);
    });
    return digest(parts.map(shapeOf).join());
  }

  /** What only a run could tell is written as a placeholder. */
  #titleOf(node: Node | undefined): string {
    if (!node || isFunction(node)) return nameOf(child(node, 'id')) ?? '<anonymous>';
    if (node.type === 'Literal') return String(node.value);
    const source = this.#text.slice(node.start, node.end);
    return node.type === 'TemplateLiteral' ? source.slice(1, -1) : `\${${source}}`;
  }
}

/** For a test whose code is an expression, such as a call that makes the function. */
function asFunction(body: Node): Node {
  return { type: 'ArrowFunctionExpression', start: body.start, end: body.end, body };
}

function guarded(setting: Setting, condition: Node, runsIf: boolean, mode: Setting['mode'] = 'skipped'): Setting {
  const truth = truthOf(condition);
  if (truth === undefined) return { ...setting, guards: [...setting.guards, condition] };
  return truth === runsIf ? setting : { ...setting, mode };
}

/** The tests that a JavaScript or TypeScript file declares, for any runner with the usual vocabulary. */
export function declarationsOf(file: string, text: string): Declarations {
  const program = parse(file, text)?.program;
  if (!program) return { tests: null, hasFocus: false, functions: [] };
  return new TestFile(text, scopeOf(file, program)).read(program);
}
