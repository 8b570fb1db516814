// What the recorder and the verifier agree on. The recorder imports this, so it has no dependency.

import type { GlobQuery } from './inputs.ts';

/** Carries a `RecorderSettings` into a process. The recorder removes it before any project code runs. */
export const RECORDER_VARIABLE = 'UES_RECORDER';
/** Marks every process of a scope, so that one that leaves its process group is still found. */
export const OWNER_VARIABLE = 'UES_OWNER';

/** Added to a log's path, it names a file whose being there says that the log has a gap. */
export const LOST_EVENTS = '.lost';

export type RecorderRole =
  /** The process that the verifier started for a test file or a command. */
  | 'test'
  /** A runner's main process. Each of its workers gets a log of its own. */
  | 'runner'
  | 'worker'
  /** Started by any of the others, and writes to its log. */
  | 'child'
  /** Node's thread for module hooks, which loads code for other threads to run. */
  | 'hooks';

export interface RecorderSettings {
  role: RecorderRole;
  /** Names this thread in the log. */
  thread: string;
  log: string;
  /** Paths under this folder are ours, and no input. */
  stateFolder: string;
  /** `NODE_OPTIONS` as the project would see it. */
  nodeOptions: string | undefined;
  /** A runner's caches, which are no input. Each ends in a separator. */
  ignoredFolders?: string[];
  /** Started by a transformer, so the native parts that it runs are the toolchain's own. */
  servesToolchain?: boolean;
  /** A worker that loads its runner's native transformer and resolver itself. */
  transformsForRunner?: boolean;
  /** Its parent may wait for its standard error to close. */
  isAwaited?: boolean;
  /** Where to write node:test's events, in a process that takes itself for a child of `node --test`. */
  testReport?: string;
}

/** What a path held before it was first written: a digest, `absent`, or a word for what cannot be digested. */
type Before = string;

/** One line of a log. Paths are absolute. */
export type RecordedEvent =
  | [type: 'start', thread: string, role: RecorderRole]
  | [type: 'end', thread: string]
  | [type: 'spawn', thread: string, program: string]
  /** `process.exit` was called from this file. */
  | [type: 'exit', caller: string]
  | [type: 'read' | 'probe' | 'stat', path: string, found: boolean | null]
  | [type: 'load', path: string, found: boolean, thread: string]
  | [type: 'list', path: string, names: string | null]
  | [type: 'stem' | 'manifest' | 'dotenv' | 'program', path: string]
  | [type: 'write', path: string, before: Before, replaces: boolean]
  | [type: 'glob', query: GlobQuery]
  /** Files read and folders looked into, inside installed packages. */
  | [type: 'installed', files: string[], folders: string[]]
  | [type: 'temp', prefix: string]
  | [type: 'link', path: string, target: string]
  | [type: 'script', path: string, thread: string, ran: number[], quoted: number[], emitted: string | null]
  /** Vite evaluated an installed or virtual module that imports others, and so may hold their namespaces. */
  | [type: 'foreign-importer']
  /** Vite evaluated these for one test file, one after another, and nothing in its settings redirects a relative import. */
  | [type: 'load-order', paths: string[]]
  /** With `*`, the whole environment. */
  | [type: 'env', name: string]
  | [type: 'listen' | 'connect', address: string]
  /** A native program was started in `cwd`, with its system calls going to the file `trace`. */
  | [type: 'traced', cause: string, tool: string, trace: string, cwd: string]
  /** Something ran that cannot be observed. `tool` is the program or addon, where there is one. */
  | [type: 'opaque', cause: string, tool: string | null];

/** What code that we load into a recorded process, such as a runner's driver, can ask of the recorder. */
export interface RecorderHandle {
  /** Writes out all that is known so far. `modules` are the ids that were evaluated through `node:vm`. */
  flush(): { log: string; modules: string[] };
  /** Until the result is called, file access is not recorded. */
  mute(): () => void;
  /** Nothing in this folder is an input, here or in the workers that start from now on. */
  ignore(folder: string): void;
  /** From now on, the toolchain's own resolving and loading of project modules is declared by the driver. */
  leaveModulesToDriver(claims: DriverClaims): void;
  /** Mutes Vitest's search for test files, and not what Vite and its plugins load meanwhile. */
  setFindingTests(isFinding: boolean): void;
  /** The caller declares what the addons at such paths read, so loading one does not widen. */
  leaveAddonToDriver(addon: RegExp): void;
  /** For a thread that runs one test file after another. */
  segments(): SegmentedRecorder;
}

/**
 * Each test file gets a segment: a log of its own, begun afresh. All else goes to the thread's shared log,
 * which belongs to every file that the thread runs.
 */
export interface SegmentedRecorder {
  /** A path prefix for scratch files, the same in a runner and in its workers. */
  readonly scratch: string;
  /** The result ends the segment, and returns the logs that hold the file's inputs beyond the runner's own. */
  begin(): () => string[];
  /** Until the result is called, events go to the shared log: their cause may be cached for later files. */
  share(): () => void;
  mute(): () => void;
  /** Adds what the recorder cannot see for itself. */
  declare(events: RecordedEvent[]): void;
  ignore: RecorderHandle['ignore'];
  /** A stand-in for a sandbox's copy of the environment. */
  watchEnvironment(copy: Record<string, string | undefined>): Record<string, string | undefined>;
}

/** The key of the `RecorderHandle` on `process`, which runners share with their sandboxes. */
export const RECORDER_HANDLE = Symbol.for('ues.recorder');

/** The variables that put the recorder into a Node process. */
export function recorderEnvironment(recorderFile: string, settings: RecorderSettings): Record<string, string> {
  return {
    NODE_OPTIONS: `--require ${JSON.stringify(recorderFile)} ${settings.nodeOptions ?? ''}`,
    [RECORDER_VARIABLE]: JSON.stringify(settings),
  };
}

/** Which of Vite's uses of files a driver accounts for. Any other is an input of every test. */
export interface DriverClaims {
  /** `reader` is the name of the function that reads. */
  read(file: string, reader: string | null): boolean;
  /** A look for a file that is not there. */
  miss(file: string): boolean;
}
