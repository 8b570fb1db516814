import * as z from 'zod/mini';
import { Budget } from './budget.ts';
import { Lookup, Pack, SearchResult } from './context.ts';
import { LeaseUsage } from './governor.ts';
import { Environment } from './processes.ts';
import { SessionAnswer } from './session.ts';
import { VerifyResult } from './verdict.ts';
import { Explanation } from './verifier.ts';

/** Left beside the socket, where only its user can read it. `key` proves that an answer is the resident's. */
export const Card = z.object({ pid: z.number(), key: z.string() });
export type Card = z.infer<typeof Card>;

/** What a resident cannot take from its caller, by name. The two must agree on all of it. */
export const Identity = z.record(z.string(), z.string());
export type Identity = z.infer<typeof Identity>;

export const Hello = z.object({ challenge: z.string(), identity: Identity });
export const Welcome = z.object({ proof: z.string(), identity: Identity, isVerifying: z.boolean() });
export type Welcome = z.infer<typeof Welcome>;

const Options = z.record(z.string(), z.unknown());

export const ResidentRequest = z.object({
  method: z.string(),
  /** Those of the public call, which checks them. */
  options: Options,
  env: Environment,
  /** The `settings` and `env` of the caller's `createSupervisor`. */
  settings: Options,
  settingsEnv: Environment,
});
export type ResidentRequest = z.infer<typeof ResidentRequest>;

export const ResidentStatus = z.object({
  pid: z.number(),
  since: z.string(),
  /** Requests that it has answered, apart from those for its status. */
  served: z.number(),
  isVerifying: z.boolean(),
  leases: LeaseUsage,
});
export type ResidentStatus = z.infer<typeof ResidentStatus>;

/** What a command would meet. In every state but `serving` it does the work itself. */
export type Presence =
  | { state: 'none' | 'off' }
  | ({ state: 'serving' } & ResidentStatus)
  | { state: 'mismatched'; pid: number; differs: string[] }
  | { state: 'stale' | 'unresponsive'; pid: number; card: string }
  | { state: 'unsafe'; flaw: string };

/** The calls that a resident serves, each with its answer. A caller repeats any that it gets no answer to. */
export const ANSWERS = {
  verify: VerifyResult,
  why: Explanation,
  plan: Budget,
  context: Pack,
  search: SearchResult,
  read: Lookup,
  grep: Lookup,
  leases: LeaseUsage,
  session: SessionAnswer,
  status: ResidentStatus,
};
export type ResidentMethod = keyof typeof ANSWERS;
export type AnswerTo<Method extends ResidentMethod> = z.infer<(typeof ANSWERS)[Method]>;
