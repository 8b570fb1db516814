import * as z from 'zod/mini';

/** A number with how it came to be known. What was not measured has no value. */
export const Figure = z.union([
  z.object({ value: z.number(), provenance: z.enum(['MEASURED', 'DERIVED', 'ESTIMATED']) }),
  z.object({ value: z.null(), provenance: z.literal('NOT_MEASURED') }),
]);
export type Figure = z.infer<typeof Figure>;
