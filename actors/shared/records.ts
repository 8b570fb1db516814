import { mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type * as z from 'zod/mini';
import { digest } from './digest.ts';

// A record is one line: the digest of its JSON, a space, and the JSON. Whatever fails that test is a miss.

export function encodeRecord(value: unknown): string {
  const json = JSON.stringify(value);
  return `${digest(json)} ${json}`;
}

export function decodeRecord<T>(line: string, schema: z.ZodMiniType<T>): T | undefined {
  const gap = line.indexOf(' ');
  const json = line.slice(gap + 1);
  if (gap < 0 || digest(json) !== line.slice(0, gap)) return undefined;
  return schema.safeParse(JSON.parse(json)).data;
}

export function readLines(file: string): string[] {
  try {
    return readFileSync(file, 'utf8').split('\n').filter(Boolean);
  } catch {
    return [];
  }
}

/** Returns whether the lines were stored. State is a cache: failing to write it only costs reuse. */
export function writeLines(file: string, lines: string[]): boolean {
  try {
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileAtomic.sync(file, lines.join('\n'), { fsync: false });
    return true;
  } catch {
    return false;
  }
}

export function readRecord<T>(file: string, schema: z.ZodMiniType<T>): T | undefined {
  return decodeRecord(readLines(file)[0] ?? '', schema);
}

export function writeRecord(file: string, value: unknown): boolean {
  return writeLines(file, [encodeRecord(value)]);
}
