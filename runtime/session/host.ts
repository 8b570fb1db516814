import type { VerifyResult } from '../../machines/contracts/verdict.ts';
import type { Asking } from '../ask-verifier.ts';
import type { VerifyOptions } from '../options.ts';
import type { RunHost } from '../run/host.ts';

/** What sessions and background proof have of their supervisor. */
export interface SessionHost extends RunHost {
  verify(options: VerifyOptions, asking: Omit<Asking, 'onlyIfUnchanged'>): Promise<VerifyResult>;
  /** A watch of the user's already proves every edit. */
  isWatched(): boolean;
  /** False where the state folder is a stand-in that ends with this one answer. */
  canRemember: boolean;
}
