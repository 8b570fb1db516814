import { mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type * as z from 'zod/mini';
import { digest } from './digest.ts';

// A record is one line: a checksum, a space, and JSON. Whatever fails its checksum is a miss.

/** It covers the file's name and folder, or one test's receipt could be taken for another's. */
function checksumOf(file: string, json: string): string {
  return digest(`${path.basename(path.dirname(file))}/${path.basename(file)} ${digest(json)}`);
}

export function encodeRecord(file: string, value: unknown): string {
  const json = JSON.stringify(value);
  return `${checksumOf(file, json)} ${json}`;
}

export function decodeRecord<T>(file: string, line: string, schema: z.ZodMiniType<T>): T | undefined {
  const gap = line.indexOf(' ');
  const json = line.slice(gap + 1);
  if (gap < 0 || checksumOf(file, json) !== line.slice(0, gap)) return undefined;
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
  return decodeRecord(file, readLines(file)[0] ?? '', schema);
}

export function writeRecord(file: string, value: unknown): boolean {
  return writeLines(file, [encodeRecord(file, value)]);
}
