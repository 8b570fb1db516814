import type { Settings } from '../../actors/shared/actor.ts';
import type { Pin } from '../../machines/contracts/pin.ts';
import type { Send } from '../../machines/contracts/service.ts';
import type { VerifyResult } from '../../machines/contracts/verdict.ts';
import type { VerifyOptions } from '../options.ts';

/** What a run has of its supervisor. */
export interface RunHost {
  settings: Settings;
  send: Send;
  /** The one road to a verdict. `baseline` is a git tree. */
  verify(options: VerifyOptions, baseline: string | null): Promise<VerifyResult>;
  /** Those with copies on disk. The supervisor lets go of what is left here when it closes. */
  pins: Set<Pin>;
}
