import childProcess from 'node:child_process';
import path from 'node:path';
import workerThreads, { type WorkerOptions } from 'node:worker_threads';
import { OWNER_VARIABLE, recorderEnvironment, type RecorderSettings } from '../../../machines/contracts/recording.ts';
import { COUNTS_CORES, ESBUILD, RUNNER, userCaller, WORKER_POOL } from './callers.ts';
import type { FileNotes } from './file-notes.ts';
import { findProgram } from './node-program.ts';
import { around, before, nativeBinding } from './patch.ts';
import type { Recording } from './recording.ts';
import { cwd } from './unmocked.ts';

/** How settings reach a thread that shares or inherits its environment. */
export const THREAD_SETTINGS = 'ues.recorder';

interface SpawnOptions {
  file: string;
  args: string[];
  cwd?: string;
  envPairs?: string[];
  detached?: boolean;
}

function valueIn(pairs: string[], name: string): string | undefined {
  return pairs.findLast((pair) => pair.startsWith(`${name}=`))?.slice(name.length + 1);
}

function withVariables(pairs: string[], variables: Record<string, string>): string[] {
  const kept = pairs.filter((pair) => !(pair.slice(0, pair.indexOf('=')) in variables));
  return [...kept, ...Object.entries(variables).map(([name, value]) => `${name}=${value}`)];
}

/** Carries the recorder into Node children and threads, and notes every other program as unobservable. */
export function recordChildren(recording: Recording, notes: FileNotes, owner: string | undefined): void {
  const { settings } = recording;
  let started = 0;

  /** Whether esbuild is at work for a runner, and not for the project's own code. */
  const isTransforming = (): boolean => settings.servesToolchain === true || RUNNER.test(userCaller(ESBUILD));

  function settingsForChild(program: string, nodeOptions: string | undefined): RecorderSettings {
    const { role, log } = recording.settings;
    const thread = `${settings.thread}.${process.pid}-${workerThreads.threadId}-${++started}`;
    const caller = userCaller();
    const inherited = { thread, nodeOptions, stateFolder: settings.stateFolder };
    if (role === 'runner' && WORKER_POOL.test(caller)) {
      const { ignoredFolders } = notes;
      return { ...inherited, role: 'worker', ignoredFolders, log: path.join(path.dirname(log), `${thread}.events`) };
    }
    recording.expectCompany();
    recording.send('spawn', thread, program);
    return {
      ...inherited,
      role: 'child',
      log,
      servesToolchain: ESBUILD.test(caller) && isTransforming(),
    };
  }

  function prepareProcess(options: SpawnOptions): void {
    const pairs = options.envPairs ?? [];
    const searchPath = valueIn(pairs, 'PATH');
    const argv = [options.file, ...options.args.slice(1)];
    const folder = notes.pathOf(options.cwd);
    if (folder) notes.probe(folder);
    const { file, isNode } = findProgram(argv, path.resolve(cwd(), options.cwd ?? ''), searchPath);
    // Ours is out of sight, so this mark is that of a supervisor inside the test. Its processes are its own to record.
    const innerOwner = valueIn(pairs, OWNER_VARIABLE);
    let variables: Record<string, string> = {};
    if (file === undefined) {
      recording.send('opaque', `it looked for the program ${options.file}`, null);
    } else if (isNode && innerOwner === undefined) {
      // The script itself is noted when it loads. Its name must go on leading there, and stay executable.
      recording.send('program', file);
      variables = recorderEnvironment(__filename, settingsForChild(file, valueIn(pairs, 'NODE_OPTIONS')));
    } else if (!(ESBUILD.test(file) && isTransforming()) && !COUNTS_CORES.test(userCaller())) {
      recording.send('opaque', `it ran ${path.basename(file)}`, file);
    }
    // A program that was given a bare environment would show the mark, so it gets one only if it may stray.
    if (owner && (isNode || options.detached || searchPath !== undefined)) {
      variables[OWNER_VARIABLE] = innerOwner ? `${owner} ${innerOwner}` : owner;
    }
    options.envPairs = withVariables(pairs, variables);
  }

  const onSpawn = ([options]: unknown[]): void => recording.watch(() => prepareProcess(options as SpawnOptions));
  before(childProcess.ChildProcess.prototype, 'spawn', onSpawn);
  before(nativeBinding('spawn_sync'), 'spawn', onSpawn);
  before(process, 'execve', ([file]) => recording.send('opaque', `it became ${String(file)}`, String(file)));

  // Node starts its hooks thread without the public class, so that thread finds these.
  const forHooks: RecorderSettings = { ...settings, role: 'hooks', thread: 'hooks', testReport: undefined };
  workerThreads.setEnvironmentData(THREAD_SETTINGS, forHooks);

  around(workerThreads, 'Worker', (proceed, [entry, given]) => {
    const options: WorkerOptions = { ...(given as WorkerOptions | undefined) };
    recording.watch(() => {
      const env = typeof options.env === 'object' ? { ...options.env } : undefined;
      const child = settingsForChild('a worker thread', env?.NODE_OPTIONS);
      workerThreads.setEnvironmentData(THREAD_SETTINGS, child);
      // A thread inherits our preload, unless it is given options of its own.
      if (env) options.env = { ...env, ...recorderEnvironment(__filename, child), [OWNER_VARIABLE]: owner };
      else if (options.execArgv) options.execArgv = ['--require', __filename, ...options.execArgv];
    });
    try {
      return proceed([entry, options]);
    } finally {
      workerThreads.setEnvironmentData(THREAD_SETTINGS, forHooks);
    }
  });
}
