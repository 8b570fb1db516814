import * as z from 'zod/mini';
import { statOf } from '../actors/shared/paths.ts';
import { Fault } from '../machines/contracts/fault.ts';
import type { Progress } from '../machines/contracts/observer.ts';
import type { Environment } from '../machines/contracts/processes.ts';
import type { HostAdvisor } from '../machines/contracts/provider.ts';
import { SETTINGS, type UserSettings } from '../machines/contracts/settings.ts';
import { LIMITS } from '../machines/policy/limits.ts';
import { variableName } from '../machines/policy/platforms.ts';
import type { Inspector } from './recording/host-inspector.ts';

export interface SupervisorOptions {
  /** The project's folder. */
  root: string;
  /** Progress on standard error: a live view on a terminal, plain lines in a pipe. Off by default. */
  progress?: boolean;
  /** Serve other commands in this work tree as its resident, or stand by while another does. */
  offer?: boolean;
  /** These come before `UES_*` variables and the user's file. */
  settings?: Partial<UserSettings>;
  /** Asked in place of the provider that the settings name. `advisorMode` still decides whether it is asked. */
  advisor?: HostAdvisor;
  /** An XState inspector. It gets plain copies of the inspection events of every thread. What it throws is dropped. */
  inspect?: Inspector;
  /** Where settings and the advisor's key are read from. `process.env` by default. Checks take each call's `env`. */
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

export interface CallOptions {
  /** Aborting rejects the call, and ends whatever it had started. */
  signal?: AbortSignal;
  /** The environment that the checks run in. `process.env` by default. */
  env?: NodeJS.ProcessEnv;
}

export interface VerifyOptions extends CallOptions {
  /** Run everything fresh and unrecorded, and audit the receipts. */
  release?: boolean;
  /** `high` runs the integration gates fresh. */
  risk?: 'normal' | 'high';
  /** Past this the verdict is UNVERIFIED, and what had passed is kept. One hour by default. */
  timeoutMs?: number;
  /** A person has reviewed the tests that were removed, skipped or found flaky. */
  acceptTestChanges?: boolean;
  /** Have the team's workers run the test files. Whatever they do not prove runs here. */
  distribute?: boolean;
  /** Called for each event of this verification, in order, before the call settles. What it throws is dropped. */
  onProgress?: (progress: Progress) => void;
}

export interface WhyOptions extends CallOptions {
  /** A test file, a source file or a gate; relative to the root, or absolute. */
  path?: string;
}

export interface ImportOptions extends CallOptions {
  /** What `exportReceipts` gave, on a machine with the same `UES_TEAM_KEY`. */
  archive: string;
}

export const flag = z.optional(z.boolean('true or false'));
export const callback = z.optional(z.custom((given) => typeof given === 'function', 'a function'));
export const text = z.string('text');
export const folder = z.string('the path of a folder');
export const risk = z.optional(z.enum(['normal', 'high'], '"normal" or "high"'));
export const signal = z.optional(z.instanceof(AbortSignal, { error: 'an AbortSignal' }));
export const CALL = {
  signal,
  env: z.optional(z.custom((env) => typeof env === 'object' && env !== null, 'an object')),
};
const settings = z.optional(
  z.custom(
    (given) =>
      typeof given === 'object' && given !== null && Object.keys(given).every((name) => Object.hasOwn(SETTINGS, name)),
    `an object with any of ${Object.keys(SETTINGS).join(', ')}`,
  ),
);
const duration = `a number of milliseconds, above 0 and at most ${LIMITS.longCallTimeoutMs}`;
export const milliseconds = z.optional(
  z.number(duration).check(z.positive(duration), z.maximum(LIMITS.longCallTimeoutMs, duration)),
);

function isInspector(given: unknown): boolean {
  return typeof given === 'function' || typeof (given as { next?: unknown } | null)?.next === 'function';
}

const SCHEMAS = {
  createSupervisor: z.strictObject({
    root: folder,
    progress: flag,
    offer: flag,
    settings,
    advisor: callback,
    inspect: z.optional(z.custom(isInspector, 'a function, or an observer with `next`')),
    ...CALL,
  }),
  verify: z.strictObject({
    ...CALL,
    release: flag,
    risk,
    timeoutMs: milliseconds,
    acceptTestChanges: flag,
    distribute: flag,
    onProgress: callback,
  }),
  exportReceipts: z.strictObject(CALL),
  importReceipts: z.strictObject({ ...CALL, archive: z.string('the text that exportReceipts gave') }),
  startWorker: z.strictObject({ ...CALL, folder: z.optional(folder), onEvent: callback }),
  report: z.strictObject({ signal }),
  status: z.strictObject(CALL),
  doctor: z.strictObject(CALL),
  why: z.strictObject({ ...CALL, path: z.optional(z.string('a path')) }),
};

/** A misspelt `release` must not quietly give a weaker proof. */
export function checkOptions(method: keyof typeof SCHEMAS, options: unknown): void {
  checkAgainst(SCHEMAS[method], method, options);
}

export function checkAgainst(schema: z.ZodMiniObject, method: string, options: unknown): void {
  const [issue] = schema.safeParse(options).error?.issues ?? [];
  if (!issue) return;
  const known = Object.keys(schema.shape).join(', ');
  const problem =
    issue.code === 'unrecognized_keys'
      ? `there is no option "${issue.keys.join('", "')}"; the options are ${known}`
      : issue.path.length === 0
        ? `it takes an object with the options ${known}`
        : `"${issue.path.join('.')}" must be ${issue.message}`;
  throw new Fault('BAD_OPTION', `${method}: ${problem}.`);
}

export function checkRoot(root: string): void {
  if (!statOf(root)?.isDirectory()) throw new Fault('BAD_OPTION', `The root ${root} is not a folder.`);
}

/** `ues run` marks its agent's environment. */
export function checkAcceptance({ acceptTestChanges, env = process.env }: VerifyOptions): void {
  if (acceptTestChanges && env.UES_TURN !== undefined)
    throw new Fault(
      'BAD_OPTION',
      'Test changes are for a person to accept, not for the agent of a run. Restore the tests, or end your turn and say why they should go.',
    );
}

export function definedVariables(env: NodeJS.ProcessEnv = process.env): Environment {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value === undefined ? [] : [[variableName(name, process.platform), value]],
    ),
  );
}
