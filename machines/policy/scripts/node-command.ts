import type { FilePattern, RunnerSpec } from '../../contracts/gate.ts';
import { onlyReports } from './node-reporters.ts';
import { literal, type Word } from './words.ts';

const TAKES_VALUE =
  /^(-r|-C|--(require|import|loader|experimental-loader|conditions|env-file(-if-exists)?|disable-warning|unhandled-rejections|experimental-(default-type|specifier-resolution|test-isolation)|dns-result-order|redirect-warnings|title|test-(concurrency|name-pattern|skip-pattern|timeout|isolation|shard|global-setup|reporter(-destination)?)))$/;
const TAKES_NO_VALUE =
  /^--(no-[\w-]+|test(-only|-force-exit)?|expose[-_](gc|internals)|enable-source-maps|trace-(warnings|deprecation|uncaught|exit)|(throw|pending)-deprecation|preserve-symlinks(-main)?|frozen-intrinsics|abort-on-uncaught-exception|disallow-code-generation-from-strings|allow-natives-syntax|openssl-legacy-provider|harmony[\w-]*|experimental-(vm-modules|(strip|transform)-types|test-(module-mocks|snapshots)|(json|wasm|require|detect)-modules?|modules|import-meta-resolve|sqlite|websocket|webstorage|fetch))$/;
/** With these, running each file in its own process would not be the project's own run. */
const SPANS_FILES = /^--((experimental-)?test-isolation=none|test-(shard|global-setup)|experimental-config-file)/;
const REPORTER = '--test-reporter=';

/** Node's own flags, each as one word, and what follows them. Undefined where a flag's arity is not known. */
export function splitNodeFlags(args: Word[]): { flags: string[]; operands: Word[] } | undefined {
  const flags: string[] = [];
  let at = 0;
  for (; args[at]?.text.startsWith('-'); at++) {
    const flag = args[at]?.text ?? '';
    if (flag === '--') return { flags, operands: args.slice(at + 1) };
    if (TAKES_VALUE.test(flag)) {
      const value = args[++at];
      if (!value || value.glob !== undefined) return undefined;
      flags.push(`${flag === '-r' ? '--require' : flag === '-C' ? '--conditions' : flag}=${value.text}`);
    } else if (TAKES_NO_VALUE.test(flag) || /^--[\w-]+=/.test(flag)) {
      flags.push(flag);
    } else {
      return undefined;
    }
  }
  return { flags, operands: args.slice(at) };
}

/** `args` follow `node` or `tsx`. */
export function nodeTestRunner(program: string, args: Word[]): RunnerSpec | undefined {
  const split = splitNodeFlags(program === 'tsx' ? [literal('--import=tsx'), ...args] : args);
  if (!split?.flags.includes('--test')) return undefined;
  const isOwnReporter = (flag: string): boolean =>
    flag.startsWith(REPORTER) && !onlyReports(flag.slice(REPORTER.length));
  const isTsxOwn = (flag: string): boolean => program === 'tsx' && /^--(tsconfig|no-cache)/.test(flag);
  if (split.flags.some((flag) => SPANS_FILES.test(flag) || isOwnReporter(flag) || isTsxOwn(flag))) return undefined;
  if (split.operands.some(({ text }) => text.startsWith('-'))) return undefined;
  // A pattern that is partly quoted cannot be told from its text.
  if (split.operands.some(({ text, glob }) => glob !== undefined && glob !== text)) return undefined;
  return {
    kind: 'node-test',
    nodeArgs: split.flags.filter((flag) => flag !== '--test' && !flag.startsWith('--test-reporter')),
    patterns: split.operands.map(toPattern),
  };
}

function toPattern({ text, glob }: Word): FilePattern {
  // Braces get here only where sh leaves them alone, and then the whole pattern reaches Node.
  return { text, shellExpands: glob !== undefined && !glob.includes('{') };
}
