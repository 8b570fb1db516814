import * as z from 'zod/mini';
import { LIMITS } from '../policy/limits.ts';
import { Changes, FileVersions } from './baseline.ts';
import { Numbers, Strings } from './bulk.ts';
import { GlobQuery } from './inputs.ts';
import { Script } from './outline.ts';
import { Overwritten, Pin } from './pin.ts';
import { CodeByModule, Inputs, UsedCode } from './receipt.ts';
import type { Service } from './service.ts';
import { Hint } from './watch.ts';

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
export const CodeUse = z.object({ functions: z.string(), digest: z.string(), reads: z.nullable(z.string()) });
export type CodeUse = z.infer<typeof CodeUse>;

/** A relative import or re-export that came or went. */
export const LoadEdit = z.object({
  from: z.string(),
  isStar: z.boolean(),
  isRemoved: z.boolean(),
  /** The specifiers that its module surely loads before it, in both versions. */
  after: Strings,
});
export type LoadEdit = z.infer<typeof LoadEdit>;

/** What must hold of all the code that a test ran, for an edit to be out of its reach. */
export const Proviso = z.object({
  /** Exports that came or went. The test must have had no way to ask for them, or to list them. */
  exports: Strings,
  /** The test must have left the built-ins alone. */
  builtIns: z.boolean(),
  /** Each must lead to what is inert or has been loaded already. */
  loads: z.array(LoadEdit),
});
export type Proviso = z.infer<typeof Proviso>;

/** The provisos of a receipt's edited modules, with the code of which they must hold. */
export const Claim = z.object({
  terms: z.array(z.object({ path: z.string(), proviso: Proviso })),
  code: CodeByModule,
  otherModules: Strings,
  loadOrder: Numbers,
});
export type Claim = z.infer<typeof Claim>;

const tree = z.string().check(z.regex(/^[\da-f]+$/));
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
      output: z.object({ generation: z.number(), digests: Strings, changedAtMs: Numbers }),
      timeoutMs,
    },
    /** Gives one input that holds just when all of these do. It replaces the last one of that title. */
    summarize: { input: z.object({ title: z.string(), keys: Strings, digests: Strings }), output: Inputs, timeoutMs },
    /** Whether all that this generation has read was so at one moment. */
    isWhole: { input: z.void(), output: z.boolean(), timeoutMs },
    /** Reads the whole tree, so that `touched` has a listing from before. */
    list: { input: z.void(), output: z.void(), timeoutMs },
    /** As `observe`, but from a snapshot of its own, which is no part of any generation. */
    look: {
      input: z.object({ keys: Strings }),
      output: z.object({ digests: Strings, changedAtMs: Numbers }),
      timeoutMs,
    },
    /** Starts the file watcher, and waits for its next events. */
    hint: { input: z.void(), output: Hint, timeoutMs: LIMITS.longCallTimeoutMs },
    /** Has the file watcher cover these inputs, wherever they lie, and HEAD. */
    follow: { input: z.object({ keys: Strings }), output: z.void(), timeoutMs },
    unwatch: { input: z.void(), output: z.void(), timeoutMs },
    /** POSIX paths from the query's folder, sorted. */
    glob: { input: GlobQuery, output: Strings, timeoutMs },
    /** For each edited module, on what terms it still behaves as it was used; null where it may not. */
    compareCode: {
      input: z.array(z.object({ path: z.string(), used: UsedCode })),
      output: z.array(z.nullable(Proviso)),
      timeoutMs,
    },
    /**
     * For each claim that holds, the modules that its test would now load besides; null for any other.
     * `keys` are the inputs beyond the receipts' own on which these answers rest.
     */
    checkProvisos: {
      input: z.array(Claim),
      output: z.object({ newModules: z.array(z.nullable(Strings)), keys: Strings }),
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
    /** The id of HEAD's tree; null before the first commit. */
    headTree: { input: z.void(), output: z.nullable(tree), timeoutMs },
    /** Keeps the work tree as it is now. `uncommitted` is from the root; `orphans` are the copies of killed runs. Without `isCopied`, nothing is written. `like` is given back if it still fits. */
    pin: {
      input: z.object({ name: z.string(), isCopied: z.boolean(), like: z.optional(Pin) }),
      output: z.object({ pin: Pin, uncommitted: Strings, orphans: Strings }),
      timeoutMs,
    },
    pinnedTree: { input: Pin, output: z.nullable(tree), timeoutMs },
    /** A git tree of the work tree as it is now, for which no copies stay behind. */
    freeze: { input: z.void(), output: z.nullable(tree), timeoutMs },
    changesSince: { input: Pin, output: z.object({ changed: Strings, overwritten: Overwritten }), timeoutMs },
    /** Drops the copies of what is still as it was. */
    unpin: { input: Pin, output: Overwritten, timeoutMs },
    /** This and the next give null if a file is no longer as the snapshot saw it. */
    baselineChanges: { input: z.object({ tree }), output: z.nullable(Changes), timeoutMs },
    baselineVersions: {
      input: z.object({ tree, paths: Strings }),
      output: z.nullable(z.array(FileVersions)),
      timeoutMs,
    },
    /** What `observe` would give for these files at the baseline. */
    baselineDigests: { input: z.object({ tree, paths: Strings }), output: Strings, timeoutMs },
    /** Fills an empty folder, which the caller removes. `root` is the root's place in it. */
    copyBaseline: {
      input: z.object({ tree, folder: z.string(), timeoutMs: z.int() }),
      output: z.object({ root: z.string() }),
      timeoutMs,
    },
  },
} satisfies Service;
