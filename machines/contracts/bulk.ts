// Thousands of these are parsed for every verdict, so they are checked where they lie, and not copied.
import * as z from 'zod/mini';

function areAll(values: unknown[], type: 'string' | 'number'): boolean {
  for (let index = 0; index < values.length; index++) if (typeof values[index] !== type) return false;
  return true;
}

export const Strings = z.custom<string[]>((value) => Array.isArray(value) && areAll(value, 'string'));

export const Numbers = z.custom<number[]>((value) => Array.isArray(value) && areAll(value, 'number'));

/** A record whose values, taken together, pass the check. */
export function tableOf<Value>(check: (values: unknown[]) => boolean): z.ZodMiniCustom<Record<string, Value>> {
  return z.custom<Record<string, Value>>(
    (value) => typeof value === 'object' && value !== null && !Array.isArray(value) && check(Object.values(value)),
  );
}

export const StringTable = tableOf<string>((values) => areAll(values, 'string'));
