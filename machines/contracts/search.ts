import * as z from 'zod/mini';

/** A file that a text names by its path, by a stack frame in it, or by a symbol that it defines. */
export const Mention = z.object({
  /** POSIX, from the root. */
  path: z.string(),
  by: z.enum(['path', 'frame', 'symbol']),
  /** The symbol is also a plain word, and nothing in the text says that it is code. */
  isBare: z.optional(z.boolean()),
  /** As the text has it. */
  name: z.string(),
  line: z.optional(z.number()),
});
export type Mention = z.infer<typeof Mention>;

export const Discovery = z.object({
  /** One for each file, the surest first. A search hit alone is never here. */
  mentions: z.array(Mention),
  /** Paths that the text names and the repository lacks. */
  missing: z.array(z.string()),
  /** Names that fit too many files to ground any. */
  ambiguous: z.array(z.string()),
  repositoryFiles: z.number(),
  /** Listings, scans and look-ups that it took. */
  operations: z.number(),
});
export type Discovery = z.infer<typeof Discovery>;

/** Lines count from 1, and both ends are included. */
export const LineRange = z.object({ start: z.number(), end: z.number() });
export type LineRange = z.infer<typeof LineRange>;

export const Candidate = z.object({
  path: z.string(),
  /** For a reader: why this file. */
  reason: z.string(),
  /** The parts worth showing, best first. It may be empty. */
  ranges: z.array(LineRange),
});
export type Candidate = z.infer<typeof Candidate>;

export const Definition = z.extend(LineRange, { name: z.string() });
export type Definition = z.infer<typeof Definition>;
