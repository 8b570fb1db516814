import { realpathSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { isatty } from 'node:tty';
import type { SharedSettings } from '../actors/shared/actor.ts';
import { lazy } from '../actors/shared/memoize.ts';
import { openStateFolder, type StateFolder } from '../actors/shared/state-folder.ts';
import type { Trace } from '../actors/shared/trace.ts';
import { checkOptions, checkRoot, definedVariables, type SupervisorOptions } from './options.ts';
import { hasCard, type Visitor } from './resident/visit.ts';
import { readSettings } from './settings.ts';
import type { Starter } from './starter.ts';
import type { Supervisor } from './supervisor.ts';

const STANDARD_ERROR = 2;

/** What the resident does is in its own journal. A caller that only asks leaves none, which would hide that one. */
const UNTRACED: Trace = { record: () => undefined, inspect: undefined };

function progressFor(isWanted: boolean): SharedSettings['progress'] {
  const { TERM, NO_COLOR } = process.env;
  if (!isWanted || !isatty(STANDARD_ERROR) || TERM === 'dumb')
    return { mode: isWanted ? 'plain' : 'off', columns: 0, colour: false };
  return { mode: 'live', columns: process.stderr.columns, colour: !NO_COLOR };
}

interface Prepared extends Visitor {
  state: StateFolder;
  start: (...how: Parameters<Starter['start']>) => Promise<Supervisor>;
  startUnrecorded: () => Promise<Supervisor>;
}

/** Finds the settings and the state folder: enough to visit a resident, or to start a supervisor. */
export async function prepare(options: SupervisorOptions, { isOneShot }: { isOneShot: boolean }): Promise<Prepared> {
  checkOptions('createSupervisor', options);
  checkRoot(options.root);
  const root = realpathSync.native(options.root);
  const env = definedVariables(options.env);
  const { user, notes } = readSettings(options.settings ?? {}, env);
  // The kernel loads while git answers.
  const [state] = await Promise.all([openStateFolder(root), hasCard({ root, user }) || import('./starter.ts')]);
  options.signal?.throwIfAborted();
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
    progress: progressFor(options.progress === true && user.observer !== 'off'),
  };
  const starter = lazy(async () => (await import('./starter.ts')).openStarter(options, settings, state));
  const start: Prepared['start'] = async (...how) => (await starter()).start(...how);
  const startUnrecorded = async (): Promise<Supervisor> => (await starter()).startUnrecorded();
  return { settings: { ...settings, trace: UNTRACED }, overrides: options.settings, state, start, startUnrecorded };
}
