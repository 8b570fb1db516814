import { posix } from 'node:path';
import type { Effect, GateRole, RunnerSpec } from '../../contracts/gate.ts';
import { borpCompiles, borpRunner } from './borp.ts';
import { expandLikeShell, needsShell } from './globs.ts';
import { nodeTestRunner, splitNodeFlags } from './node-command.ts';
import { asRecord, asStrings, foldersUpFrom, type Project, type Scope } from './project.ts';
import { effectOfRole, roleOfCommand, TASK_RUNNER, toolOf } from './tools.ts';
import { flagValue, literal, shellText, textsOf, withoutFlags, type Word } from './words.ts';

export interface Step {
  command: string;
  runner: RunnerSpec;
  role: GateRole;
  effect: Effect;
}

const MAX_EXTENDS_DEPTH = 8;

/** How to run one simple command that is already in its checking form. */
export function chooseRunner(given: Word[], scope: Scope, project: Project): Step {
  const { tool, index } = toolOf(given);
  const words = withoutSelection(tool, index, given);
  const role = emits(tool, words, scope.cwd, project) ? 'build' : (roleOfCommand(words) ?? guessRole(words, scope));
  const step = { command: shellText(words), role, effect: effectOfRole(role) };

  if (TASK_RUNNER.test(tool)) return { ...step, runner: { kind: 'shell' }, effect: 'PROCESS_MUTATION' };
  if (/^(pytest|go|cargo|make|exit)$/.test(tool) || words.some((word) => needsShell(word, project))) {
    return { ...step, runner: { kind: 'shell' } };
  }
  const known = testRunner(words, scope, project);
  if (known) return { ...step, runner: known };
  const argv = expandLikeShell(words, scope.cwd, project);
  const compiles = tool === 'borp' && borpCompiles(argv, scope.cwd, project);
  return { ...step, runner: { kind: 'program', argv }, effect: compiles ? 'SOURCE_WRITE' : step.effect };
}

function guessRole(words: Word[], scope: Scope): GateRole {
  const runsTestFile =
    /^(node|tsx)$/.test(words[0]?.text ?? '') && /[.-](test|spec)\.\w+$/.test(words.at(-1)?.text ?? '');
  return runsTestFile ? 'test' : scope.role;
}

function testRunner(words: Word[], scope: Scope, project: Project): RunnerSpec | undefined {
  const { tool, index } = toolOf(words);
  const program = words[0]?.text.replace(/^(\.\/)?node_modules\/\.bin\//, '') ?? '';
  const args = (): string[] => expandLikeShell(words.slice(index + 1), scope.cwd, project);

  if (program === 'vitest' && words[1]?.text === 'run') return { kind: 'vitest', args: args().slice(1) };
  if (program === 'jest') return { kind: 'jest', args: args(), nodeArgs: [] };
  if (program === 'borp') return borpRunner(args(), scope, project);
  if (program === 'node' && tool === 'jest') {
    const split = splitNodeFlags(words.slice(1, index + 1));
    if (split?.operands.length === 1) return { kind: 'jest', args: args(), nodeArgs: split.flags };
  }
  return program === 'node' || program === 'tsx' ? nodeTestRunner(program, words.slice(1)) : undefined;
}

/** Drops what would watch, or would run only the tests that the runner thinks have changed. */
function withoutSelection(tool: string, index: number, words: Word[]): Word[] {
  const head = words.slice(0, index + 1);
  const args = words.slice(index + 1);
  if (tool === 'jest') {
    const flags =
      /^(-o|-f|--(watch|watch-?all|only-?(changed|failures)|last-?commit|changed-?files-?with-?ancestor))$/i;
    return [...head, ...withoutFlags(withoutBooleanValues(args, flags), flags, /^--changed-?since$/i)];
  }
  if (tool === 'vitest') {
    const isSubcommand = ({ text }: Word, at: number): boolean =>
      /^(run|watch|dev|related|bench|typecheck|list|init)$/.test(text) &&
      args.slice(0, at).every((word, before) => word.text[0] === '-' || args[before - 1]?.text[0] === '-') &&
      !/^(-[tcr]|--(project|dir|mode|root|config|testNamePattern|exclude))$/.test(args[at - 1]?.text ?? '');
    const subcommand = args.find(isSubcommand);
    const flags = /^(-w|--(watch|no-watch|run|ui|open|standalone|sinceLastRun))$/;
    const own = withoutBooleanValues(args, flags).filter((word) => word !== subcommand);
    const rest = withoutFlags(own, flags, /^--changed$/);
    if (!subcommand || /^(run|watch|dev)$/.test(subcommand.text)) return [...head, literal('run'), ...rest];
    return [...head, subcommand, ...rest, literal('--run')];
  }
  if (/^(node|tsx)$/.test(tool) && textsOf(args).includes('--test')) {
    const rest = tool === 'tsx' && args[0]?.text === 'watch' ? args.slice(1) : args;
    return [...head, ...withoutFlags(rest, /^--watch(-preserve-output)?$/, /^--(watch-path|test-rerun-failures)$/)];
  }
  return words;
}

/** Left behind, the `false` of `--watch false` would become a filter on file names. */
function withoutBooleanValues(args: Word[], flags: RegExp): Word[] {
  return args.filter(({ text }, at) => !(/^(true|false)$/.test(text) && flags.test(args[at - 1]?.text ?? '')));
}

function emits(tool: string, words: Word[], cwd: string, project: Project): boolean {
  if (!/^(tsc|tsgo|vue-tsc)$/.test(tool)) return false;
  const noEmit = flagValue(words, /^--noEmit$/i);
  if (noEmit !== undefined) return noEmit === 'false';
  if (words.some(({ text }) => /^(-b|--build)$|\.[cm]?tsx?$/.test(text))) return true;
  const named = posix.join(cwd, flagValue(words, /^(-p|--project)$/) ?? '.');
  return noEmitIn(named.endsWith('.json') ? named : posix.join(named, 'tsconfig.json'), project, 0) !== true;
}

function noEmitIn(path: string, project: Project, depth: number): unknown {
  const config = asRecord(project.readData(path));
  const own = asRecord(config.compilerOptions).noEmit;
  if (own !== undefined || depth === MAX_EXTENDS_DEPTH) return own;
  const dir = posix.dirname(path);
  const inherited = asStrings([config.extends].flat()).map((base) => {
    const folders = base.startsWith('.') ? [dir] : foldersUpFrom(dir).map((folder) => `${folder}/node_modules`);
    const files = base.endsWith('.json') ? [base] : [`${base}.json`, `${base}/tsconfig.json`];
    const candidates = folders.flatMap((folder) => files.map((file) => posix.join(folder, file)));
    const found = candidates.find((candidate) => project.exists(candidate));
    return found && noEmitIn(found, project, depth + 1);
  });
  return inherited.findLast((value) => value !== undefined);
}
