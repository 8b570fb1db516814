import * as z from 'zod/mini';
import { LIMITS } from '../policy/limits.ts';
import { GlobQuery } from './inputs.ts';
import { Script } from './outline.ts';
import type { Service } from './service.ts';

const Strings = z.array(z.string());

/** A path in a tree that moved while something ran. */
export const Touch = z.object({
  path: z.string(),
  isIgnored: z.boolean(),
  isNew: z.boolean(),
  changedAtMs: z.number(),
  /** True also where the earlier content is not known. */
  contentChanged: z.boolean(),
  /** A folder whose entries moved, where there is no earlier listing to say how. */
  isFolder: z.boolean(),
});
export type Touch = z.infer<typeof Touch>;

/** `functions` is a list of ids, joined by spaces; `digest` covers them and the module's shell. */
export const CodeUse = z.object({ functions: z.string(), digest: z.string() });
export type CodeUse = z.infer<typeof CodeUse>;

const timeoutMs = LIMITS.scanTimeoutMs;

/** Every answer comes from the current snapshot, in which each input is looked at once. */
export const workspaceService = {
  name: 'workspace',
  methods: {
    /** Starts a new generation. */
    capture: { input: z.void(), output: z.object({ generation: z.number() }), timeoutMs },
    /** Lets go of the snapshot, and saves the hashes that it learned. */
    release: { input: z.void(), output: z.void(), timeoutMs },
    observe: {
      input: z.object({ keys: Strings }),
      output: z.object({ generation: z.number(), digests: Strings, changedAtMs: z.array(z.number()) }),
      timeoutMs,
    },
    /** POSIX paths from the query's folder, sorted. */
    glob: { input: GlobQuery, output: Strings, timeoutMs },
    /** Today's digest of each module's shell and named functions; null where it cannot be parsed. */
    digestCode: {
      input: z.array(z.object({ path: z.string(), functions: z.string() })),
      output: z.array(z.nullable(z.string())),
      timeoutMs,
    },
    /** The functions of each module that its scripts ran; null where that cannot be told. */
    traceCode: {
      input: z.array(z.object({ path: z.string(), scripts: z.array(Script) })),
      output: z.array(z.nullable(CodeUse)),
      timeoutMs,
    },
    touched: { input: z.object({ key: z.string(), sinceMs: z.number() }), output: z.array(Touch), timeoutMs },
    /** Those of the paths that git ignores. */
    ignored: { input: Strings, output: Strings, timeoutMs },
  },
} satisfies Service;
