import { ASSIGNMENT, textsOf, type Word } from './words.ts';
import type { Variables } from './project.ts';

/** A package manager's request to run scripts. */
export interface ScriptCall {
  manager: string;
  /** Names, or the patterns of npm-run-all and pnpm. */
  scripts: string[];
  args: Word[];
  /** From `--prefix`, `-C` or `--cwd`. */
  dir?: string;
  /** Present for a fan-out over workspace members. Empty selects them all. */
  filters?: string[];
  includesRoot?: boolean;
  ifPresent?: boolean;
  /** `yarn x` and `pnpm x` run the program `x` where there is no such script. */
  mayBeProgram?: boolean;
}

const QUIET = /^(-s|--silent|--quiet|--(loglevel|reporter)=.*|--(no-)?color)$/;
const SCHEDULING =
  /^(--(parallel|stream|sequential|no-bail|bail|aggregate-output|(no-)?sort|workspace-concurrency=.*|all|topological(-dev)?|interlaced|verbose|jobs=.*)|-[Aptiv]+)$/;
/** Scripts that run side by side may need each other alive, as a server and its tests do. */
export const SERVICE = /serve|start|watch|dev|mock/;
const BUILT_IN =
  /^(add|audit|check|config|create|dedupe|deploy|dlx|exec|i|info|init|install|licenses|link|list|ls|node|npm|outdated|pack|publish|rebuild|remove|up|update|upgrade|version|why|constraints)$/;

/** Takes off `cross-env A=1`, `env A=1`, `npx` and `pnpm exec`, which only launch what follows them. */
export function withoutLaunchers(given: Word[]): { assigned: Variables; words: Word[] } {
  const assigned: Variables = {};
  for (let words = given; ;) {
    const [program = '', second] = textsOf(words);
    const setsVariables = /^(cross-env|env)$/.test(program);
    const length =
      setsVariables || program === 'npx' ? 1 : /^(npm|pnpm|yarn)$/.test(program) && second === 'exec' ? 2 : 0;
    const isOwn = ({ text }: Word): boolean =>
      setsVariables ? ASSIGNMENT.test(text) : /^--(no-install|no|offline|quiet|)$/.test(text);
    const start = words.findIndex((word, at) => at >= length && !isOwn(word));
    const rest = words.slice(start);
    // Flags, versions and package names ask the launcher for more than a look-up in PATH.
    if (length === 0 || start < 0 || /^-|[@\s]/.test(rest[0]?.text ?? '')) return { assigned, words };
    if (program === 'npm' && words[start - 1]?.text !== '--' && rest.some(({ text }) => text[0] === '-')) {
      return { assigned, words };
    }
    for (const { text } of words.slice(length, start)) {
      const [, name, value = ''] = ASSIGNMENT.exec(text) ?? [];
      if (name) assigned[name] = value;
    }
    words = rest;
  }
}

/** The expression of `pnpm run /^test:/`. */
export function expressionIn(pattern: string): RegExp | undefined {
  const source = /^\/(.+)\/$/.exec(pattern)?.[1];
  try {
    return source === undefined ? undefined : new RegExp(source);
  } catch {
    return undefined;
  }
}

/** Undefined for any other command, and for a call with a flag that is not known. */
export function parseScriptCall([program, ...args]: Word[]): ScriptCall | undefined {
  const manager = program?.text ?? '';
  if (manager === 'npm') return parseNpm(args);
  if (manager === 'pnpm' || manager === 'yarn') return parsePnpmOrYarn(manager, args);
  if (/^(run-s|run-p|npm-run-all2?)$/.test(manager)) {
    const tasks = textsOf(args).filter(
      (text) =>
        !/^(-[splnc]+|--(serial|sequential|parallel|silent|print-(label|name)|continue-on-error|aggregate-output))$/.test(
          text,
        ),
    );
    const isParallel = manager === 'run-p' || args.some(({ text }) => /^(-\w*p\w*|--parallel)$/.test(text));
    const startsService = isParallel && tasks.some((task) => SERVICE.test(task));
    if (startsService || tasks.some((task) => /^[-!]|[\s{]/.test(task))) return undefined;
    return { manager: 'npm-run-all', scripts: tasks, args: [] };
  }
  const [flag, script, dashes] = textsOf(args);
  const isNodeRun = manager === 'node' && flag === '--run' && (dashes ?? '--') === '--';
  return isNodeRun && script ? { manager, scripts: [script], args: args.slice(3) } : undefined;
}

function parseNpm(args: Word[]): ScriptCall | undefined {
  const call: ScriptCall = { manager: 'npm', scripts: [], args: [] };
  const operands: Word[] = [];
  for (let at = 0; at < args.length; at++) {
    const text = args[at]?.text ?? '';
    const [flag, inline] = text.split(/=(.*)/);
    const value = (): string => inline ?? args[++at]?.text ?? '';
    if (text === '--') {
      operands.push(...args.slice(at + 1));
      break;
    }
    if (!text.startsWith('-')) operands.push(...args.slice(at, at + 1));
    else if (flag === '-w' || flag === '--workspace') (call.filters ??= []).push(value());
    else if (flag === '--prefix' || flag === '-C') call.dir = value();
    else if (/^(--?ws|--workspaces)$/.test(text)) call.filters ??= [];
    else if (text === '--include-workspace-root') call.includesRoot = true;
    else if (text === '--if-present') call.ifPresent = true;
    else if (!QUIET.test(text)) return undefined;
  }
  const [verb = '', script] = textsOf(operands);
  if (/^(test|t|tst)$/.test(verb)) return { ...call, scripts: ['test'], args: operands.slice(1) };
  return /^run(-script)?$/.test(verb) && script ? { ...call, scripts: [script], args: operands.slice(2) } : undefined;
}

function parsePnpmOrYarn(manager: string, args: Word[]): ScriptCall | undefined {
  const call: ScriptCall = { manager, scripts: [], args: [], mayBeProgram: true };
  let isExplicit = false;
  for (let at = 0; at < args.length; at++) {
    const text = args[at]?.text ?? '';
    const [flag = '', inline] = text.split(/=(.*)/);
    const value = (): string => inline ?? args[++at]?.text ?? '';
    const fanOut = (...filters: string[]): void => {
      call.filters = [...(call.filters ?? []), ...filters];
      call.ifPresent ||= manager === 'pnpm';
    };
    if (/^run(-script)?$/.test(text) && !isExplicit) isExplicit = true;
    else if (/^(-r|--recursive)$/.test(text) || (manager === 'pnpm' && text === '--parallel')) fanOut();
    else if (/^(-F|--filter|--include)$/.test(flag)) fanOut(value());
    else if (flag === '--exclude') fanOut(`!${value()}`);
    else if (/^(-C|--dir|--cwd)$/.test(flag)) call.dir = value();
    else if (/^(-j|--jobs|--workspace-concurrency)$/.test(flag)) value();
    else if (text === '--if-present') call.ifPresent = true;
    else if (text === '--include-workspace-root') call.includesRoot = true;
    else if (manager === 'yarn' && text === 'workspace' && !isExplicit) fanOut(value());
    else if (manager === 'yarn' && text === 'workspaces' && !isExplicit) {
      fanOut();
      const verb = args[at + 1]?.text;
      if (verb !== 'foreach' && verb !== 'run') return undefined;
      if (verb === 'foreach') call.ifPresent = call.includesRoot = Boolean(value());
    } else if (!QUIET.test(text) && !SCHEDULING.test(text)) {
      const isExpression = manager === 'pnpm' && expressionIn(text) !== undefined;
      if ((/^[-/]/.test(text) && !isExpression) || (!isExplicit && BUILT_IN.test(text))) return undefined;
      const rest = args.slice(args[at + 1]?.text === '--' ? at + 2 : at + 1);
      const script = manager === 'pnpm' && !isExplicit && /^(t|tst)$/.test(text) ? 'test' : text;
      // pnpm reads its own flags after `test` too.
      if (manager === 'pnpm' && /^(-r|--recursive|--filter.*)$/.test(args[at + 1]?.text ?? '')) return undefined;
      return {
        ...call,
        scripts: [script],
        args: rest,
        mayBeProgram: manager === 'yarn' || !(isExplicit || isExpression),
      };
    }
  }
  return undefined;
}
