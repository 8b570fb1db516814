import * as z from 'zod/mini';

export const OutlinedFunction = z.object({
  /** Its place among the functions: `2.0` is the first inside the third. Stable while the shell and its parents are. */
  id: z.string(),
  /** What a transformer leaves recognisable: its name, kind and parameters. */
  label: z.string(),
  start: z.number(),
  bodyStart: z.number(),
  end: z.number(),
  /** Digest of its body, less comments, layout, types and the bodies of the functions inside it. */
  syntax: z.string(),
  /** Digest of its exact text. */
  text: z.string(),
});
export type OutlinedFunction = z.infer<typeof OutlinedFunction>;

/** A module, split into what runs when it loads and what runs when it is called. Offsets count UTF-16 units. */
export const Outline = z.object({
  shell: z.string(),
  /** Parents come before their children. */
  functions: z.array(OutlinedFunction),
  /** Where the functions and classes end that count as part of the code around them. */
  inlineEnds: z.array(z.number()),
});
export type Outline = z.infer<typeof Outline>;

/** One evaluation of a module, as V8 saw it. Ranges are flat pairs of start and end. */
export const Script = z.object({
  /** The file that holds the code that ran, where a transformer made that differ from the source. */
  emitted: z.optional(z.string()),
  ran: z.array(z.number()),
  /** Functions whose text was read. */
  quoted: z.array(z.number()),
});
export type Script = z.infer<typeof Script>;
