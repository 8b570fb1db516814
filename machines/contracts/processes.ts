import * as z from 'zod/mini';
import { LIMITS } from '../policy/limits.ts';
import type { Service } from './service.ts';

export const Environment = z.record(z.string(), z.string());
export type Environment = z.infer<typeof Environment>;

export const Exit = z.object({
  code: z.nullable(z.number()),
  signal: z.nullable(z.string()),
  /** Set when the program could not be started at all. */
  spawnError: z.optional(z.string()),
});
export type Exit = z.infer<typeof Exit>;

const Bytes = z.custom<Uint8Array>((value) => value instanceof Uint8Array);
const ById = z.object({ id: z.string() });

export const SpawnRequest = z.object({
  id: z.string(),
  /** What a process leaves behind lives until its scope ends, so one step may start a server for the next. */
  scope: z.string(),
  argv: z.array(z.string()),
  /** Whether `argv[0]` is a command line for the system's shell. */
  shell: z.optional(z.boolean()),
  cwd: z.string(),
  env: Environment,
  /** Standard output and error are appended here: a file cannot be held open against us, as a pipe can. */
  log: z.optional(z.string()),
  /** Takes standard error in place of `log`. */
  errorLog: z.optional(z.string()),
  /** A file to give it as standard input. */
  input: z.optional(z.string()),
  /** Output that no log takes goes to this process's standard error. `log` then takes standard output alone. */
  isShown: z.optional(z.boolean()),
  /** Opens descriptor 3 for lines in both directions. */
  channel: z.optional(z.boolean()),
  /** A server is spoken to over standard input and output, and does not keep this process alive. */
  isServer: z.optional(z.boolean()),
  /** It does not keep this process alive. */
  isBackground: z.optional(z.boolean()),
  /** The server reads descriptor 3 and writes descriptor 4 instead, as Chromium does. */
  usesSidePipes: z.optional(z.boolean()),
});
export type SpawnRequest = z.infer<typeof SpawnRequest>;

export const RunRequest = z.object({
  argv: z.array(z.string()),
  cwd: z.string(),
  env: Environment,
  input: z.optional(z.string()),
  timeoutMs: z.optional(z.number()),
});
export type RunRequest = z.infer<typeof RunRequest>;

export const Ran = z.object({ code: z.number(), output: Bytes, complaint: z.string() });
export type Ran = z.infer<typeof Ran>;

/** Served by the kernel, because a terminated thread runs no clean-up. */
export const processesService = {
  name: 'processes',
  methods: {
    /** For a short program of our own choosing, such as git. It ends with the call. */
    run: { input: RunRequest, output: Ran, timeoutMs: LIMITS.scanTimeoutMs },
    spawn: { input: SpawnRequest, output: z.void(), timeoutMs: LIMITS.callTimeoutMs },
    /** Waits for lines on the channel, or for the exit. */
    next: {
      input: ById,
      output: z.object({ lines: z.array(z.string()), exit: z.optional(Exit) }),
      timeoutMs: LIMITS.longCallTimeoutMs,
    },
    write: { input: z.extend(ById, { line: z.string() }), output: z.void(), timeoutMs: LIMITS.callTimeoutMs },
    /** Waits for a server's output. Null when that has ended. */
    read: { input: ById, output: z.nullable(Bytes), timeoutMs: LIMITS.longCallTimeoutMs, isBackground: true },
    feed: { input: z.extend(ById, { bytes: Bytes }), output: z.void(), timeoutMs: LIMITS.callTimeoutMs },
    kill: { input: ById, output: z.void(), timeoutMs: LIMITS.callTimeoutMs },
    /** The command lines of what the scope's own processes have started, and is still running. */
    strays: { input: z.object({ scope: z.string() }), output: z.array(z.string()), timeoutMs: LIMITS.callTimeoutMs },
    endScope: { input: z.object({ scope: z.string() }), output: z.void(), timeoutMs: LIMITS.callTimeoutMs },
  },
} satisfies Service;
