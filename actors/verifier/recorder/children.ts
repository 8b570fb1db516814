import childProcess from 'node:child_process';
import path from 'node:path';
import workerThreads, { type WorkerOptions } from 'node:worker_threads';
import { OWNER_VARIABLE, recorderEnvironment, type RecorderSettings } from '../../../machines/contracts/recording.ts';
import { COUNTS_CORES, ESBUILD, JEST_POOL, RUNNER, userCaller, WORKER_POOL } from './callers.ts';
import type { FileNotes } from './file-notes.ts';
import { findProgram } from './node-program.ts';
import { around, before, nativeBinding } from './patch.ts';
import type { Recording } from './recording.ts';
import { isAwaited, Tracer, type SpawnOptions } from './tracer.ts';
import { cwd } from './unmocked.ts';

/** How settings reach a thread that shares or inherits its environment. */
export const THREAD_SETTINGS = 'ues.recorder';

function valueIn(pairs: string[], name: string): string | undefined {
  return pairs.findLast((pair) => pair.startsWith(`${name}=`))?.slice(name.length + 1);
}

function withVariables(pairs: string[], variables: Record<string, string>): string[] {
  const kept = pairs.filter((pair) => !(pair.slice(0, pair.indexOf('=')) in variables));
  return [...kept, ...Object.entries(variables).map(([name, value]) => `${name}=${value}`)];
}

/** Carries the recorder into Node children and threads, and traces every other program or notes it as unobservable. */
export function recordChildren(recording: Recording, notes: FileNotes, owner: string | undefined): void {
  const { settings } = recording;
  const tracer = new Tracer();
  let started = 0;
  const nextThread = (): string => `${settings.thread}.${process.pid}-${workerThreads.threadId}-${++started}`;

  /** Whether esbuild is at work for a runner, and not for the project's own code. */
  const isTransforming = (): boolean => settings.servesToolchain === true || RUNNER.test(userCaller(ESBUILD));

  function settingsForChild(
    program: string,
    nodeOptions: string | undefined,
    awaited: boolean | undefined,
  ): RecorderSettings {
    const { role, log } = recording.settings;
    const thread = nextThread();
    const caller = userCaller();
    const inherited = { thread, nodeOptions, stateFolder: settings.stateFolder };
    if (role === 'runner' && WORKER_POOL.test(caller)) {
      const { ignoredFolders } = notes;
      return {
        ...inherited,
        role: 'worker',
        ignoredFolders,
        transformsForRunner: JEST_POOL.test(caller),
        log: path.join(path.dirname(log), `${thread}.events`),
      };
    }
    recording.expectCompany();
    recording.send('spawn', thread, program);
    return {
      ...inherited,
      role: 'child',
      log,
      isAwaited: awaited,
      servesToolchain: ESBUILD.test(caller) && isTransforming(),
    };
  }

  function prepareProcess(options: SpawnOptions): void {
    const pairs = options.envPairs ?? [];
    const searchPath = valueIn(pairs, 'PATH');
    const argv = [options.file, ...options.args.slice(1)];
    const folder = notes.pathOf(options.cwd);
    if (folder) notes.probe(folder);
    const startFolder = path.resolve(cwd(), options.cwd ?? '');
    const { file, isNode } = findProgram(argv, startFolder, searchPath);
    const awaited = isAwaited(options, settings.isAwaited === true);
    // Ours is out of sight, so this mark is that of a supervisor inside the test. Its processes are its own to record.
    const innerOwner = valueIn(pairs, OWNER_VARIABLE);
    let variables: Record<string, string> = {};
    if (file === undefined) {
      recording.send('opaque', `it looked for the program ${options.file}`, null);
    } else if (isNode && innerOwner === undefined) {
      // The script itself is noted when it loads. Its name must go on leading there, and stay executable.
      recording.send('program', file);
      variables = recorderEnvironment(__filename, settingsForChild(file, valueIn(pairs, 'NODE_OPTIONS'), awaited));
    } else if (!(ESBUILD.test(file) && isTransforming()) && !COUNTS_CORES.test(userCaller())) {
      const cause = `it ran ${path.basename(file)}`;
      const trace = path.join(path.dirname(recording.settings.log), `${nextThread()}.trace`);
      if (!awaited && tracer.wrap(options, file, trace)) recording.send('traced', cause, file, trace, startFolder);
      else recording.send('opaque', cause, file);
    }
    // A program that was given a bare environment would show the mark, so it gets one only if it may stray.
    if (owner && (isNode || options.detached || searchPath !== undefined)) {
      variables[OWNER_VARIABLE] = innerOwner ? `${owner} ${innerOwner}` : owner;
    }
    options.envPairs = withVariables(pairs, variables);
  }

  for (const spawner of [childProcess.ChildProcess.prototype, nativeBinding('spawn_sync')]) {
    around(spawner, 'spawn', (proceed, [given], child) => {
      const options = { ...(given as SpawnOptions) };
      const { file: spawnfile, args: spawnargs } = options;
      recording.watch(() => prepareProcess(options));
      const result = proceed([options]);
      if (options.file !== spawnfile && child instanceof childProcess.ChildProcess)
        Object.assign(child, { spawnfile, spawnargs });
      return result;
    });
  }
  before(process, 'execve', ([file]) => recording.send('opaque', `it became ${String(file)}`, String(file)));

  // Node starts its hooks thread without the public class, so that thread finds these.
  const forHooks: RecorderSettings = { ...settings, role: 'hooks', thread: 'hooks', testReport: undefined };
  workerThreads.setEnvironmentData(THREAD_SETTINGS, forHooks);

  around(workerThreads, 'Worker', (proceed, [entry, given]) => {
    const options: WorkerOptions = { ...(given as WorkerOptions | undefined) };
    recording.watch(() => {
      const env = typeof options.env === 'object' ? { ...options.env } : undefined;
      const child = settingsForChild('a worker thread', env?.NODE_OPTIONS, settings.isAwaited);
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
