import type { Environment } from '../../machines/contracts/processes.ts';
import type { Send } from '../../machines/contracts/service.ts';
import type { UserSettings } from '../../machines/contracts/settings.ts';
import type { Trace } from './trace.ts';

/** What every actor knows of the project. It is cloned into each thread. */
export interface Settings {
  /** Absolute, with links resolved. */
  root: string;
  /** Absolute path of the folder that holds receipts, logs and the journal. */
  stateFolder: string;
  /** Absolute path of the git work tree that holds the root. */
  gitTop: string | undefined;
  /** Absolute path of the folder that holds the built files. */
  assetFolder: string;
  cores: number;
  /** The supervisor closes after one verdict, so a warm service would slow that one and never be used again. */
  isOneShot: boolean;
  progress: { mode: 'live' | 'plain' | 'off'; columns: number; colour: boolean };
  /** Facts about this set-up that every verdict should mention. */
  notes: string[];
  user: UserSettings;
  /** The variables that the supervisor was created with. They hold secrets: never print or store them. */
  env: Environment;
  /** The host gave a function to ask, which takes the place of `user.advisorProvider`. */
  hasHostAdvisor: boolean;
  /** Each actor's own. It alone is not cloned. */
  trace: Trace;
}

export type SharedSettings = Omit<Settings, 'trace'>;

export interface RunningActor {
  receive: Send;
  /** Lets go of what the thread's end would otherwise free. */
  stop(): void | Promise<void>;
}

/** An actor does not know which thread it is on: `send` is its only way out. */
export type StartActor = (settings: Settings, send: Send) => RunningActor;
