import { readdirSync } from 'node:fs';
import path from 'node:path';
import { statOf } from './paths.ts';

/** A journal is a row of numbered parts, of which the last two are kept. Its id starts with its time, and holds its process. */
export interface JournalFiles {
  id: string;
  pid: number;
  /** Oldest first. */
  parts: number[];
}

const NAME = /^([\da-z]+-(\d+)-[\da-f]+)\.(\d+)\.ndjson$/;

export function partFile(stateFolder: string, id: string, part: number): string {
  return path.join(stateFolder, 'journals', `${id}.${part}.ndjson`);
}

/** Newest first. */
export function journalFiles(stateFolder: string): JournalFiles[] {
  const folder = path.join(stateFolder, 'journals');
  const journals = new Map<string, JournalFiles>();
  for (const name of statOf(folder)?.isDirectory() ? readdirSync(folder).sort().reverse() : []) {
    const [, id, pid, part] = NAME.exec(name) ?? [];
    if (id === undefined) continue;
    const parts = [...(journals.get(id)?.parts ?? []), Number(part)].sort((a, b) => a - b);
    journals.set(id, { id, pid: Number(pid), parts });
  }
  return [...journals.values()];
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
