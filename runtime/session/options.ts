import * as z from 'zod/mini';
import { ToolCall } from '../../machines/contracts/session.ts';
import {
  CALL,
  callback,
  checkAgainst,
  folder,
  milliseconds,
  signal,
  text,
  type CallOptions,
  type VerifyOptions,
} from '../options.ts';
import { contextPressure, type Abortable, type ReportOptions } from '../run/options.ts';

export interface SessionOptions extends CallOptions {
  /** The host's own. A later process finds the session's task under it. */
  id: string;
  /** Where the agent works. The root by default. */
  cwd?: string;
  /** Folders beside the work tree that the host counts as the workspace. */
  folders?: string[];
}

export interface PromptOptions extends Abortable, Pick<ReportOptions, 'contextPressure'> {
  prompt: string;
  /** The most that the host takes. The rest of a longer pack goes to a file. */
  maxChars?: number;
}

export interface ToolOptions extends Abortable {
  call: ToolCall;
}

export interface StopOptions extends Abortable, Pick<VerifyOptions, 'onProgress'> {
  /** In place of the setting `stopWaitMs`. */
  waitMs?: number;
}

const size = 'a number of characters, 1000 at least';
const call = z.custom((given) => ToolCall.safeParse(given).success, 'a tool call, such as { kind: "shell", command }');
const SHAPES = {
  openSession: {
    ...CALL,
    id: text.check(z.minLength(1, 'text')),
    cwd: z.optional(folder),
    folders: z.optional(z.array(z.string('a list of paths'), 'a list of paths')),
  },
  proveInBackground: CALL,
  'session.onPrompt': {
    signal,
    contextPressure,
    prompt: text,
    maxChars: z.optional(z.int(size).check(z.gte(1000, size))),
  },
  'session.beforeTool': { signal, call },
  'session.afterTool': { signal, call },
  'session.onStop': { signal, waitMs: milliseconds, onProgress: callback },
};

export function checkSessionOptions(method: keyof typeof SHAPES, options: unknown): void {
  checkAgainst(z.strictObject(SHAPES[method]), method, options);
}
