import { posix, win32 } from 'node:path';
import type { Gate } from '../contracts/gate.ts';
import { globKey, inputKey, treeKey } from '../contracts/inputs.ts';
import type { Opaque } from './footprint.ts';
import { isWithin, namesProse, PROSE_GLOBS } from './paths.ts';

/** Native compilers and linters, which read code and configuration and nothing else. */
const READS_ONLY_CODE = /\/node_modules\/(?:@typescript|typescript|@?oxlint[^/]*)\//;
/** Those, and the ones that may check prose too. None of them uses another program of the machine. */
const SELF_CONTAINED = new RegExp(`${READS_ONLY_CODE.source}|/node_modules/@biomejs/`);
/** The variables that configure them. */
const TOOL_VARIABLES = ['TS_*', 'TSC_*', 'TSGO*', 'OXC_*', 'OXLINT_*', 'BIOME_*'];

/** Below a prefix: as a system, pyenv and Windows lay them out. */
const PYTHON_PACKAGES = [
  'lib/python*/{site,dist}-packages/*-info',
  'versions/*/lib/python*/site-packages/*-info',
  'Lib/site-packages/*-info',
];

/** Stands for the tool of a command that is known to do nothing but check types. */
export const A_TYPE_CHECKER = '/node_modules/typescript/';

function areAll(kind: RegExp, opaque: Opaque[]): boolean {
  return opaque.every(({ tool }) => tool !== null && kind.test(tool));
}

export function declaredGlobs(gate: Gate, globs: string[] | undefined): string[] | undefined {
  return globs?.flatMap((glob) => [posix.join(gate.cwd, glob), posix.join(gate.cwd, glob, '**')]);
}

/** The part of the workspace that an unobserved run may have read. */
export function widenedTreeKey(gate: Gate, opaque: Opaque[]): string {
  // An argument can make configuration of any file, as in `--ignore-path ignored.txt`.
  const isCodeOnly = areAll(READS_ONLY_CODE, opaque) && !namesProse(gate.command);
  const include = declaredGlobs(gate, gate.inputs);
  // A build's outputs stay in: if one is edited or removed, the build must run again.
  const outputs = declaredGlobs(gate, gate.outputs);
  const isBuild = gate.role === 'build';
  const exclude = [...(isCodeOnly && !include ? PROSE_GLOBS : []), ...(isBuild ? [] : (outputs ?? []))];
  return treeKey({
    include: include && [...include, ...(isBuild ? (outputs ?? []) : [])],
    exclude: exclude.length > 0 ? exclude : undefined,
  });
}

/** No tracer sees which variables a program reads. */
export function variableKeys(opaque: Opaque[]): string[] {
  return (areAll(SELF_CONTAINED, opaque) ? TOOL_VARIABLES : ['*']).map((name) => inputKey('env', name));
}

/** The programs and packages outside the workspace that such a run may have used. */
export function widenedMachineKeys(
  opaque: Opaque[],
  env: Record<string, string>,
  folders: string[],
  root: string,
): string[] {
  if (areAll(SELF_CONTAINED, opaque)) return [];
  // Windows' rule takes in POSIX paths too.
  const programFolders = folders.filter(
    (folder) => win32.isAbsolute(folder) && !isWithin(folder, root) && !folder.includes('node_modules'),
  );
  const prefixes = [...programFolders.map((folder) => posix.dirname(folder)), posix.join(env.HOME ?? '/', '.local')];
  const pythonHomes = [...new Set(prefixes)].filter((prefix) => prefix !== '/');
  const tools = opaque.flatMap(({ tool }) => (tool === null || isWithin(tool, root) ? [] : [tool]));
  return [
    // Installing or upgrading a program replaces an entry of its folder.
    ...[...programFolders, ...tools].map((path) => inputKey('stamp', path)),
    ...pythonHomes.map((cwd) =>
      globKey({
        cwd,
        include: PYTHON_PACKAGES,
        exclude: [],
        dot: false,
        folders: true,
      }),
    ),
  ];
}
