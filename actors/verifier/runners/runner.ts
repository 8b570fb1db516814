import type { Gate } from '../../../machines/contracts/gate.ts';
import type { Environment } from '../../../machines/contracts/processes.ts';
import type { TestTally, Unit } from '../../../machines/contracts/receipt.ts';
import type { Finding, Reason } from '../../../machines/contracts/verdict.ts';
import type { Footprint } from '../../../machines/policy/footprint.ts';
import type { Launcher } from '../launcher.ts';
import type { NodeRuntime } from '../node-runtime.ts';
import type { Workspace } from '../peers.ts';
import type { ProvenParts } from '../proven-parts.ts';
import type { Sealed } from '../sealing.ts';
import type { WarmDrivers } from '../services/warm-drivers.ts';
import type { Edits } from '../watching/edits.ts';
import type { DriverSession } from './driver-session.ts';

export interface RunnerContext {
  /** The tree that the gate runs in: the project, or a copy of its baseline. */
  root: string;
  gate: Gate;
  /** Absolute. */
  cwd: string;
  /** The same folder as the workspace actor knows it: from the root, or absolute for a copy. */
  globFolder: string;
  env: Environment;
  node: NodeRuntime;
  launcher: Launcher;
  workspace: Workspace;
  /** Where runners are kept warm. */
  drivers?: WarmDrivers | undefined;
  /** A recorded driver whose runner was loaded before it was known to be needed. */
  ahead?: DriverSession | undefined;
  /** In a watch: tells when a run has become stale. */
  edits?: Edits | undefined;
  /** The files that a linter or a type checker may skip. A copy of the baseline has none. */
  parts?: ProvenParts | undefined;
}

/** Paths are POSIX, from the root. */
export interface FileFinding extends Finding {
  file?: string | undefined;
  /** Runs this failure alone, where that is less than its unit. */
  command?: string | undefined;
}

/** How something ended, and the evidence for it. */
export interface Attempt {
  /** Any finding is a failure. */
  findings: FileFinding[];
  /** Why it proves nothing, although nothing failed. */
  doubt?: Reason | undefined;
  /** Absolute path of the full output. */
  log: string;
  footprint: Footprint;
  /** By the file system's clock, before anything was read. */
  startedAtMs: number;
}

export interface Listing extends Attempt {
  units: Unit[];
}

export interface UnitResult extends Attempt {
  unit: Unit;
  tests: TestTally;
  durationMs: number;
  /** The edits for which it was cancelled, if it was. Its findings then mean nothing. */
  cancelledFor?: string[] | undefined;
  /** Where files may have been skipped: how long a run of all of them takes. */
  wholeMs?: number;
  /** Keeps the passes of its files, and counts as moved whatever a skipped file's pass no longer rests on. */
  review?(sealed: Sealed): Sealed;
}

export interface RunOptions {
  record: boolean;
  /** With nothing else running. */
  alone: boolean;
  onStart(unit: Unit): void;
  /** Called with the first test to fail in a unit that is still running. Only its result counts. */
  onFailing?(unit: Unit, finding: FileFinding, log: string): void;
  /** Called as each unit ends; and again, with a failure, if one comes to light later. Must not throw. */
  onResult(result: UnitResult): void;
}

/** Runs one gate. Each unit given to `run` gets a result, unless the launcher's signal aborts or one is cancelled. */
export interface Runner extends AsyncDisposable {
  /** Runs no test. Its footprint is what decides the units. */
  list(record: boolean): Promise<Listing>;
  run(units: Unit[], options: RunOptions): Promise<void>;
}
