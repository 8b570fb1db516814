import { posix } from 'node:path';
import { parseArgs } from 'node:util';
import type { RunnerSpec } from '../../contracts/gate.ts';
import { expandBraces, findMatches, globToRegExp } from './globs.ts';
import { onlyReports } from './node-reporters.ts';
import { asRecord, asStrings, type Project, type Scope } from './project.ts';

const OPTIONS = {
  pattern: { type: 'string', short: 'p' },
  concurrency: { type: 'string', short: 'c' },
  timeout: { type: 'string', short: 't', default: '30000' },
  'no-timeout': { type: 'boolean' },
  ignore: { type: 'string', short: 'i', multiple: true },
  'expose-gc': { type: 'boolean' },
  'no-typescript': { type: 'boolean', short: 'T' },
  reporter: { type: 'string', short: 'r', multiple: true },
} as const;

export function borpSettings(scope: Scope, project: Project): Record<string, unknown> {
  const named = scope.env.BORP_CONF_FILE ?? project.env.BORP_CONF_FILE;
  const paths = (named ? [named] : ['.borp.yaml', '.borp.yml']).map((file) =>
    posix.isAbsolute(file) ? file : posix.join(scope.cwd, file),
  );
  const path = paths.find((candidate) => project.exists(candidate));
  return asRecord(path && project.readData(path));
}

/** borp compiles whenever it finds a tsconfig.json in any folder above, even beyond the root. */
export function borpCompiles(args: string[], cwd: string, project: Project): boolean {
  if (args.includes('-T') || args.includes('--no-typescript')) return false;
  for (let dir = posix.join(project.root, cwd); ; dir = posix.dirname(dir)) {
    if (project.exists(posix.join(dir, 'tsconfig.json'))) return true;
    if (dir === posix.dirname(dir)) return false;
  }
}

/** The files are listed one by one, because borp's globs mean something else to Node. */
export function borpRunner(args: string[], scope: Scope, project: Project): RunnerSpec | undefined {
  if (borpCompiles(args, scope.cwd, project)) return undefined;
  let parsed;
  try {
    parsed = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch {
    return undefined;
  }
  const { values, positionals } = parsed;
  const settings = borpSettings(scope, project);
  const reporters = [...(values.reporter ?? []), ...asStrings(settings.reporters)];
  // A destination may follow the name. `gh` is borp's own.
  const names = reporters.map((reporter) => reporter.replace(/:.*/, ''));
  if (!names.every((name) => name === 'gh' || onlyReports(name))) return undefined;
  const given = [...positionals, ...asStrings(settings.files)];
  const starred = given.filter((file) => file.includes('*')).map((glob) => glob.replace(/^['"]|['"]$/g, ''));
  const wanted =
    given.length > 0 ? starred.filter((glob) => glob[0] !== '!') : [values.pattern ?? '**/*.test.{cjs,mjs,js}'];
  const unwanted = [
    ...(values.ignore ?? []),
    ...starred.filter((glob) => glob[0] === '!').map((glob) => glob.slice(1)),
  ];
  if ([...wanted, ...unwanted].some((glob) => /[(\\]|\[:|\{[^,]*\}/.test(glob))) return undefined;

  const ignored = unwanted.flatMap(expandBraces).map((glob) => globToRegExp(posix.normalize(glob)));
  const matches = wanted
    .flatMap(expandBraces)
    .flatMap((glob) => findMatches(posix.normalize(glob), scope.cwd, project))
    .filter((file) => !ignored.some((matcher) => matcher.test(file)));
  const files = new Set([...given.filter((file) => !file.includes('*')), ...matches]);
  // With no pattern Node would fall back on defaults that are not borp's.
  if (files.size === 0) return undefined;

  const nodeArgs = [
    ...(values['expose-gc'] ? ['--expose-gc'] : []),
    ...(values['no-timeout'] ? [] : [`--test-timeout=${values.timeout}`]),
    ...(values.concurrency ? [`--test-concurrency=${values.concurrency}`] : []),
  ];
  return { kind: 'node-test', nodeArgs, patterns: [...files].map((text) => ({ text, shellExpands: false })) };
}
