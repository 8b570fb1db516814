// What `report`, `status` and `doctor` answer. They are made where they are asked for, and cross no boundary.
import type { AdvisorMode, Profile } from './budget.ts';
import type { Figure } from './figure.ts';
import type { LeaseClass } from './governor.ts';
import type { Presence } from './resident.ts';
import type { Verdict } from './verdict.ts';

/** Where two things went on at once, the instant goes to the one that is named first. */
export const PARTS = [
  'checks',
  'runners',
  'receipts',
  'lock',
  'audit',
  'baseline',
  'wind-down',
  'start-up',
  'advisor',
  'context',
  'discovery',
  'agent',
  'other',
] as const;
export type Part = (typeof PARTS)[number];

/** One verification, or one run with all of its verifications. */
export interface Account {
  kind: 'verification' | 'run';
  id: string;
  /** As `ues inspect` knows it. */
  journal: string;
  endedAt: string;
  /** As it was then. `status` tells whether it still holds. */
  verdict: Verdict;
  /** The journal has lost its start, so this covers only the rest. */
  isPartial: boolean;
  wallMs: Figure;
  /** Longest first. They add up to `wallMs` exactly. */
  parts: { part: Part; ms: Figure }[];
  ran: Figure;
  reused: Figure;
  /** The sum of the checks' own times, and what running them side by side saved of it. */
  checkMs: Figure;
  savedByOverlapMs: Figure;
  /** What the reused checks took when they last ran, and the wall time that they would have added. */
  reusedCheckMs: Figure;
  savedByReuseMs: Figure;
  slowest: { name: string; gate: string; ms: Figure }[];
  /** Found by a scan of the progress that was shown. */
  secretsShown: Figure;
  run?: {
    profile: Profile | undefined;
    turns: Figure;
    verifications: Figure;
    contextChars: Figure;
    contextTokens: Figure;
    agentTokens: Figure;
    advisorPromptTokens: Figure;
    advisorCompletionTokens: Figure;
  };
}

export type WasteKind =
  | 'repeated-reads'
  | 'same-input-reruns'
  | 'discarded-results'
  | 'widened-reruns'
  | 'index-rebuilds'
  | 'needless-browser-starts'
  | 'full-suite-runs';

export interface Waste {
  kind: WasteKind;
  count: Figure;
  ms: Figure;
  /** The costliest, or else the most frequent, first. */
  cases: { name: string; count: Figure }[];
  advice: string;
}

export interface TimeReport {
  /** Null where no kept journal holds a verdict. */
  last: Account | null;
  /** What `waste` was looked for in. */
  history: { since: string | null; verifications: Figure };
  /** Every kind, found or not. */
  waste: Waste[];
}

export interface Status {
  root: string;
  resident: Presence;
  /** `holds` is true only if the verifier gives that verdict now, and null where only a verification can tell. */
  last: { verdict: Verdict; at: string; holds: boolean | null; because: string } | null;
  /** Test files and whole gates, as far as a runner has listed them. */
  receipts: { proven: Figure; unproven: Figure; widened: Figure };
  index: { bytes: Figure; updatedAt: string | null };
  /** The resident's, or a long-lived supervisor's own. Those of other commands cannot be seen. */
  leases: Record<LeaseClass, { cap: Figure; held: Figure; waiting: Figure }>;
  advisor: { mode: AdvisorMode; provider: string };
  state: { folder: string; bytes: Figure };
  notes: string[];
}

export interface Checkup {
  topic:
    | 'node'
    | 'git'
    | 'state'
    | 'gates'
    | 'settings'
    | 'secrets'
    | 'advisor'
    | 'hosts'
    | 'team'
    | 'watch'
    | 'resident';
  /** A problem stops something from working. A warning costs time or a feature. */
  level: 'ok' | 'warning' | 'problem';
  /** Unless the level is `ok`, it names the way out. */
  message: string;
}

export interface Diagnosis {
  /** No checkup is a problem. */
  isHealthy: boolean;
  checkups: Checkup[];
}
