// Thousands of these are parsed for every verdict, so they are checked where they lie, and not copied.
import * as z from 'zod/mini';

function areAll(values: unknown[], type: 'string' | 'number'): boolean {
  for (let index = 0; index < values.length; index++) if (typeof values[index] !== type) return false;
  return true;
}

export const Strings = z.custom<string[]>((value) => Array.isArray(value) && areAll(value, 'string'));

export const Numbers = z.custom<number[]>((value) => Array.isArray(value) && areAll(value, 'number'));

export const StringTable = z.custom<Record<string, string>>(
  (value) =>
    typeof value === 'object' && value !== null && !Array.isArray(value) && areAll(Object.values(value), 'string'),
);
