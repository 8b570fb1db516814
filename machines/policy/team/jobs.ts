import { posix } from 'node:path';
import type { Environment } from '../../contracts/processes.ts';
import type { TreeEntry } from '../../contracts/team.ts';
import { isAmbient, RUNTIME_VARIABLES, variableOf } from '../environment.ts';
import { folderOf } from '../paths.ts';
import { TEAM } from './limits.ts';

/** Nearly every runner reads these. */
const COMMONLY_READ = ['CI', 'NODE_ENV', 'FORCE_COLOR', 'NO_COLOR', 'DEBUG', 'GITHUB_ACTIONS'];
/** A worker needs its own. */
const OF_THE_MACHINE = /^(?:HOME|USERPROFILE|TMPDIR|TEMP|TMP|USER|LOGNAME|XDG_.*|UES_.*|npm_.*)$|\*$/;
const ROOT = '\0root';

/** Deals files into jobs of about equal length, each enough for the cores of the smallest worker. */
export function dealJobs<Item>(items: Item[], costOf: (item: Item) => number, workerCores: number[]): Item[][] {
  const workers = workerCores.length;
  const cores = Math.min(...workerCores);
  const evenedOut = Math.ceil(items.length / (workers * TEAM.jobsPerWorker * cores)) * cores;
  const needed = Math.ceil(items.length / Math.min(evenedOut, TEAM.filesPerJob)) || 0;
  const jobs = Array.from({ length: Math.min(Math.max(needed, workers), items.length) }, (): Item[] => []);
  items.toSorted((a, b) => costOf(b) - costOf(a)).forEach((item, index) => jobs[index % jobs.length]?.push(item));
  return jobs;
}

/** The variables that a worker sets as the asker has them; null for those that are unset. `read` are the tests' own. */
export function variablesForWorkers(
  env: Environment,
  read: string[],
  root: string,
  holdsSecret: (name: string) => boolean,
): Record<string, string | null> {
  const names = [...new Set([...RUNTIME_VARIABLES, ...COMMONLY_READ, ...read.map(variableOf)])].filter(
    (name) => !OF_THE_MACHINE.test(name) && !isAmbient(name) && !holdsSecret(name),
  );
  return Object.fromEntries(names.map((name) => [name, env[name]?.replaceAll(root, ROOT) ?? null]));
}

export function withAskersVariables(own: Environment, asked: Record<string, string | null>, root: string): Environment {
  const all = Object.entries({ ...own, ...asked });
  return Object.fromEntries(
    all.flatMap(([name, value]) => (value === null ? [] : [[name, value.split(ROOT).join(root)]])),
  );
}

/** Lock files, each with the command that installs exactly what it says. */
const INSTALLS: [lockFile: string, argv: string[]][] = [
  ['pnpm-lock.yaml', ['pnpm', 'install', '--frozen-lockfile', '--prod=false']],
  ['yarn.lock', ['yarn', 'install', '--frozen-lockfile']],
  ['bun.lock', ['bun', 'install', '--frozen-lockfile']],
  ...['npm-shrinkwrap.json', 'package-lock.json'].map((lockFile): [string, string[]] => [
    lockFile,
    ['npm', 'ci', '--include=dev', '--no-audit', '--no-fund'],
  ]),
];

export interface Install {
  folder: string;
  argv: string[];
  /** What it installs depends on these alone. */
  from: TreeEntry[];
}

/** By the nearest lock file at or above the root. */
export function installFor(tree: TreeEntry[], root: string): Install | undefined {
  for (let folder = root; ; folder = folderOf(folder)) {
    for (const [name, argv] of INSTALLS) {
      const lockFile = tree.find(({ path }) => path === posix.join(folder, name));
      if (lockFile) return { folder, argv, from: [lockFile, ...tree.filter(({ path }) => path.endsWith('.patch'))] };
    }
    if (folder === '.') return undefined;
  }
}

/** In groups that each fit one exchange with the server. */
export function inExchanges<File extends { size: number }>(files: File[]): File[][] {
  const groups: File[][] = [];
  let bytes = Infinity;
  for (const file of files) {
    if (bytes + file.size > TEAM.exchangeBytes) [groups[groups.length], bytes] = [[], 0];
    groups.at(-1)?.push(file);
    bytes += file.size;
  }
  return groups;
}
