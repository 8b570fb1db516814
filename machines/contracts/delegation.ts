import * as z from 'zod/mini';

export const Access = z.enum(['read', 'write']);
export type Access = z.infer<typeof Access>;

/** In a child's environment: what it may do, and how many levels of children may follow it, as in `write:1`. */
export const CHILD_VARIABLE = 'UES_CHILD';

/** What a child agent leaves its parent. It holds no verdict: `finished` says only that the process exited with success. */
export interface HandOff {
  outcome: 'finished' | 'failed' | 'timed-out' | 'refused';
  /** Undefined where it finished. */
  reason: string | undefined;
  access: Access;
  /** The end of what the child printed: redacted, bounded, and without its claims of a verdict or of authority. */
  report: string;
  /** How many sentences were such claims. */
  dropped: number;
  /** The path of a redacted copy, where the report was cut. */
  fullReport: string | undefined;
  /** Measured while the child had the work tree to itself, whatever it says. */
  changed: string[];
  durationMs: number;
  /** All of this for the parent agent, with the child's words quoted. */
  text: string;
}
