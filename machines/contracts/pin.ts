import * as z from 'zod/mini';

const Strings = z.array(z.string());

/** A path that differed from HEAD when a run began. Paths here are POSIX, from the top of the git work tree. */
export const PinnedFile = z.object({
  path: z.string(),
  kind: z.enum(['file', 'executable', 'link', 'absent']),
  signature: z.string(),
  /** It changed so shortly before that another write might leave the same signature. */
  isRacy: z.boolean(),
  isInSubmodule: z.boolean(),
});
export type PinnedFile = z.infer<typeof PinnedFile>;

/** The work tree as a run found it: HEAD, and a copy of whatever differed. */
export const Pin = z.object({
  /** Absolute path of the copies. */
  folder: z.string(),
  /** HEAD's tree; null before the first commit, and outside git. */
  head: z.nullable(z.string()),
  files: z.array(PinnedFile),
  /** The index's entries for the files whose staged content was in neither HEAD nor the work tree. */
  staged: Strings,
  atMs: z.number(),
});
export type Pin = z.infer<typeof Pin>;

/** The user's uncommitted files that are no longer as the run found them. All but `lost` have a copy. */
export const Overwritten = z.object({
  folder: z.string(),
  /** Back at HEAD's version, or gone. */
  discarded: Strings,
  edited: Strings,
  unstaged: Strings,
  lost: Strings,
});
export type Overwritten = z.infer<typeof Overwritten>;
