import * as z from 'zod/mini';
import { Access } from '../../machines/contracts/delegation.ts';
import { Fault } from '../../machines/contracts/fault.ts';
import type { Turn } from '../../machines/contracts/run.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import {
  CALL,
  callback,
  checkAgainst,
  flag,
  folder,
  milliseconds,
  risk,
  signal,
  text,
  type CallOptions,
  type VerifyOptions,
} from '../options.ts';

export type Abortable = Pick<CallOptions, 'signal'>;

export interface RunOptions extends CallOptions {
  /** What the agent is asked to do, in any language. */
  task: string;
  /** `high` makes the run DEEP. Nothing lowers a risk that the code itself shows. */
  risk?: 'normal' | 'high';
  /** `long-horizon` makes the run DEEP. */
  mode?: 'normal' | 'long-horizon';
  /** What weakened tests and new failures are judged against: the work tree as the run finds it, or else the last commit. */
  baseline?: 'start' | 'commit';
  /** Where the task was given: its paths may start there, and a command-line agent does. The root by default. */
  cwd?: string;
}

export interface AgentOptions extends RunOptions, Pick<VerifyOptions, 'timeoutMs' | 'onProgress'> {
  /** A program and its arguments. The prompt takes the place of `{prompt}` or `{prompt-file}`, or else is its input. */
  agent: string[];
  /** Editing turns at most. 3 by default. */
  attempts?: number;
  /** For each turn. One hour by default. */
  turnTimeoutMs?: number;
  /** Called as each turn starts. What it throws ends the run. */
  onTurn?: (turn: Turn) => void;
  /** Called with each of the record's notes as the run ends, also where the call then rejects. */
  onNote?: (note: string) => void;
  /** Called with a line as each consultation starts, and as it ends. What it throws ends the run. */
  onAdvisor?: (notice: string) => void;
}

export interface DelegateOptions extends Abortable {
  /** All that the child is told, beside a pack that is made for it. */
  task: string;
  /** `read` by default. */
  access?: Access;
  /** The host's command, as for `runAgent`, in place of the user's settings. Never take it from a model. */
  agent?: string[];
  /** A command for an agent that cannot write. Only such children work side by side. */
  reader?: string[];
  /** From the start of its process. 15 minutes by default. */
  timeoutMs?: number;
}

export interface ReportOptions {
  /** Something that went wrong as the agent worked, such as a crashed tool. */
  runtimeFailure?: string;
  /** How full the agent's context window is, from 0 to 1. */
  contextPressure?: number;
  /** What the provider counted for one answer of the agent's, prompt included. Null where it gave no count. */
  tokens?: number | null;
}

export interface ReadOptions extends Abortable {
  path: string;
  /** Lines count from 1, and both ends are included. */
  start?: number;
  end?: number;
  /** Do not reuse an earlier answer. */
  fresh?: boolean;
}

export interface GrepOptions extends Abortable {
  /** Matched literally, within a line. */
  text: string;
  folder?: string;
  fresh?: boolean;
}

const whole = (most: number): z.ZodMiniType => {
  const expected = `a whole number from 1 to ${most}`;
  return z.optional(z.int(expected).check(z.gte(1, expected), z.lte(most, expected)));
};
const fraction = 'a number from 0 to 1';
export const contextPressure = z.optional(z.number(fraction).check(z.gte(0, fraction), z.lte(1, fraction)));
const run = {
  ...CALL,
  task: text,
  baseline: z.optional(z.enum(['start', 'commit'], '"start" or "commit"')),
  cwd: z.optional(folder),
  risk,
  mode: z.optional(z.enum(['normal', 'long-horizon'], '"normal" or "long-horizon"')),
};
const command = 'a list of a program and its arguments';
const agent = z.array(z.string(command), command).check(z.refine(([program]) => Boolean(program), command));

const SHAPES = {
  startRun: run,
  plan: run,
  context: run,
  runAgent: {
    ...run,
    agent,
    attempts: whole(LIMITS.mostAttempts),
    turnTimeoutMs: milliseconds,
    timeoutMs: milliseconds,
    onProgress: callback,
    onTurn: callback,
    onNote: callback,
    onAdvisor: callback,
  },
  search: { signal, query: text },
  read: { signal, path: z.string('a path'), start: whole(2 ** 31), end: whole(2 ** 31), fresh: flag },
  grep: { signal, text, folder: z.optional(folder), fresh: flag },
  'advisor.ask': { signal, question: text, dryRun: flag },
  'advisor.status': { signal },
  'advisor.login': { signal, onNotice: callback },
  'run.context': { signal },
  'run.consult': { signal, question: z.optional(text) },
  'run.delegate': {
    signal,
    task: text,
    access: z.optional(z.enum(Access.options, '"read" or "write"')),
    agent: z.optional(agent),
    reader: z.optional(agent),
    timeoutMs: milliseconds,
  },
  'run.holdWriter': { signal },
  'run.submitPlan': { signal, plan: text },
  'run.report': {
    runtimeFailure: z.optional(text),
    tokens: z.nullable(whole(LIMITS.settableTokens)),
    contextPressure,
  },
};

const VERBS = { task: 'do', question: 'ask', query: 'look for', text: 'look for' };

export function checkRunOptions(method: keyof typeof SHAPES, options: unknown): void {
  checkAgainst(z.strictObject(SHAPES[method]), method, options);
  for (const name of ['task', 'question', 'query', 'text'] as const) {
    const given = (options as Record<string, string | undefined>)[name];
    if (given === undefined) continue;
    if (given.length > LIMITS.taskChars)
      throw new Fault(
        'BAD_OPTION',
        `The ${name} has ${given.length} characters, and ${LIMITS.taskChars} is the most. Put the bulk in a file, and name that.`,
      );
    if ((name === 'text' ? given : given.trim()) === '')
      throw new Fault('BAD_OPTION', `The ${name} is empty. Say what to ${VERBS[name]}.`);
  }
}
