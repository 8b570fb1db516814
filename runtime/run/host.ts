import type { Settings } from '../../actors/shared/actor.ts';
import type { Send } from '../../machines/contracts/service.ts';
import type { VerifyResult } from '../../machines/contracts/verdict.ts';
import type { VerifyOptions } from '../options.ts';
import type { RunCommons } from './commons.ts';

/** What a run has of its supervisor. */
export interface RunHost {
  settings: Settings;
  send: Send;
  /** The one road to a verdict. `baseline` is a git tree, HEAD's by default. */
  verify(
    options: VerifyOptions,
    asking: { run: string; baseline?: string | null; writer?: string },
  ): Promise<VerifyResult>;
  /** A session's, in place of the work tree as the run finds it. */
  baseline?(): Promise<string | null>;
  /** Absolute paths that a session has changed out of its baseline's reach. */
  elsewhere?(signal: AbortSignal | undefined): Promise<string[]>;
  commons: RunCommons;
  closed: AbortSignal;
  /** For each run with copies on disk. The supervisor calls what is left here as it closes, with a way to send that still works. */
  releases: Set<(send: Send) => Promise<void>>;
}
