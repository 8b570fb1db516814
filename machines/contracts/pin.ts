import * as z from 'zod/mini';

/** A path that differed from HEAD when a run began. `unsaved`: too large, secret or unreadable. */
export const PinnedFile = z.object({
  /** POSIX, from the top of the git work tree. */
  path: z.string(),
  state: z.enum(['file', 'executable', 'link', 'absent', 'unsaved']),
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
  atMs: z.number(),
});
export type Pin = z.infer<typeof Pin>;
