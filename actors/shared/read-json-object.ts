import { readFileSync } from 'node:fs';
import { parse, type ParseError } from 'jsonc-parser/lib/esm/main.js';
import { messageOf } from '../../machines/contracts/fault.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { decodeText } from './encoding.ts';
import { findJsonError } from './json-errors.ts';
import { statOf } from './paths.ts';

/** A small file as a person saves it: with comments, trailing commas or a byte-order mark. Undefined if absent. */
export function readJsonObject(file: string): { values: Record<string, unknown> } | { problem: string } | undefined {
  if (!statOf(file, 'keep')) return undefined;
  const stats = statOf(file);
  if (!stats?.isFile()) return { problem: `${file} is not a file.` };
  if (stats.size > LIMITS.settingsBytes) return { problem: `${file} is over ${LIMITS.settingsBytes} bytes.` };
  try {
    const text = decodeText(readFileSync(file));
    const errors: ParseError[] = [];
    const values: unknown = parse(text, errors, { allowEmptyContent: true });
    if (values === undefined && errors.length === 0) return { values: {} };
    const problem = findJsonError(file, text, true);
    if (problem) return { problem };
    const isObject = typeof values === 'object' && values !== null && !Array.isArray(values);
    return isObject ? { values: { ...values } } : { problem: `${file} must hold one JSON object.` };
  } catch (error) {
    return { problem: `${file} cannot be read (${messageOf(error)}).` };
  }
}
