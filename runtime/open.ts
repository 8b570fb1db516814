import { realpathSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { isatty } from 'node:tty';
import type { SharedSettings } from '../actors/shared/actor.ts';
import { statOf } from '../actors/shared/paths.ts';
import { openStateFolder } from '../actors/shared/state-folder.ts';
import { Fault } from '../machines/contracts/fault.ts';
import type { VerifyResult } from '../machines/contracts/verdict.ts';
import { hostServices } from './host-services.ts';
import { checkOptions, definedVariables, type SupervisorOptions, type VerifyOptions } from './options.ts';
import { Recording } from './recording/recording.ts';
import { readSettings } from './settings.ts';
import { Supervisor, type Threads } from './supervisor.ts';

const STANDARD_ERROR = 2;

function progressFor(isWanted: boolean): SharedSettings['progress'] {
  const { TERM, NO_COLOR } = process.env;
  if (!isWanted || !isatty(STANDARD_ERROR) || TERM === 'dumb')
    return { mode: isWanted ? 'plain' : 'off', columns: 0, colour: false };
  return { mode: 'live', columns: process.stderr.columns, colour: !NO_COLOR };
}

async function prepare(options: SupervisorOptions, isOneShot: boolean): Promise<(threads: Threads) => Supervisor> {
  checkOptions('createSupervisor', options);
  if (!statOf(options.root)?.isDirectory()) throw new Fault('BAD_OPTION', `The root ${options.root} is not a folder.`);
  const root = realpathSync.native(options.root);
  const state = await openStateFolder(root);
  options.signal?.throwIfAborted();
  const env = definedVariables(options.env);
  const { user, notes } = readSettings(options.settings ?? {}, env);
  const settings: SharedSettings = {
    root,
    stateFolder: state.path,
    gitTop: state.gitTop,
    notes: [...state.notes, ...notes],
    user,
    env,
    hasHostAdvisor: options.advisor !== undefined,
    assetFolder: import.meta.dirname,
    isOneShot,
    cores: availableParallelism(),
    progress: progressFor(options.progress ?? false),
  };
  const inspect = options.inspect && (await import('./recording/host-inspector.ts')).hostInspector(options.inspect);
  const recording = new Recording(settings, inspect);
  return (threads) => new Supervisor(settings, state, threads, hostServices(options), recording);
}

/** Starts no thread and no process: each actor starts when it is first needed. */
export async function createSupervisor(options: SupervisorOptions): Promise<Supervisor> {
  return (await prepare(options, false))('workers');
}

/**
 * One verdict, for a process that has nothing else to do. Where nothing has changed, the same charts answer in the
 * calling thread, which they block, and no worker starts.
 */
export async function verifyOnce(supervision: SupervisorOptions, options: VerifyOptions = {}): Promise<VerifyResult> {
  const start = await prepare(supervision, true);
  if (!options.release) {
    await using here = start('calling-thread');
    const result = await here.ask(options, true);
    if (result) return result;
  }
  await using supervisor = start('workers');
  return await supervisor.verify(options);
}

/** One budget or pack, for a process that has nothing else to do. The charts answer in the calling thread, which they block. */
export async function lookOnce<Answer>(
  supervision: SupervisorOptions,
  ask: (supervisor: Pick<Supervisor, 'plan' | 'context' | 'search' | 'notes'>) => Promise<Answer>,
): Promise<Answer> {
  await using here = (await prepare(supervision, true))('calling-thread');
  return await ask(here);
}
