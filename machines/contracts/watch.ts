import * as z from 'zod/mini';

const Strings = z.array(z.string());

/** File events since the last call. They only say when to look: none is trusted, and none is needed for a verdict. */
export const Hint = z.object({
  /** Absolute. The first few. */
  paths: Strings,
  /** Whether the last verdict depended on one of them. */
  isNamed: z.boolean(),
  /** Why files are polled, if they are. */
  polling: z.optional(z.string()),
});
export type Hint = z.infer<typeof Hint>;

/** What makes a verification one of a watch's. */
export const Watched = z.object({
  runsAll: z.boolean(),
  /** Paths that changed under the last runs too, and never between them, are the checks' own output. */
  acceptsEchoes: z.boolean(),
});
export type Watched = z.infer<typeof Watched>;

/**
 * Whether a result was out of date by the time that it was reached.
 *
 * - `settled`: it was not
 * - `edited`: someone changed its inputs
 * - `echoed`: its inputs changed, and a check whose writes are not observed may have done it
 */
export const Currency = z.enum(['settled', 'edited', 'echoed']);
export type Currency = z.infer<typeof Currency>;
