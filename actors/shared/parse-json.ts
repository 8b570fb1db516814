import type * as z from 'zod/mini';

/** Undefined where the text is not JSON, or not of that shape. */
export function parseJson<T>(schema: z.ZodMiniType<T>, text: string): T | undefined {
  try {
    return schema.safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}
