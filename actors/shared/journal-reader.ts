import { JournalEntry, type JournalInfo } from '../../machines/contracts/journal.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { isRunning, journalFiles, partFile } from './journal-files.ts';
import { parseJson } from './parse-json.ts';
import { readFrom } from './read-from.ts';

export type { JournalInfo };

const NEWLINE = 10;
/** Holds a header, and a `closed` line. */
const EDGE_BYTES = 2 * LIMITS.pathChars;

/** A part that has been removed is empty. */
function bytesOf(file: string, offset: number, mostBytes?: number): Buffer {
  try {
    return readFrom(file, offset, mostBytes);
  } catch {
    return Buffer.alloc(0);
  }
}

/** A line that is damaged, or of another release, is passed over. */
function entriesIn(lines: string[]): JournalEntry[] {
  return lines.flatMap((line) => parseJson(JournalEntry, line) ?? []);
}

/** The journals of one work tree, newest first. */
export function listJournals({ stateFolder, root }: { stateFolder: string; root: string }): JournalInfo[] {
  return journalFiles(stateFolder).flatMap(({ id, parts }): JournalInfo[] => {
    const file = partFile(stateFolder, id, parts.at(-1) ?? 0);
    const [header] = entriesIn(bytesOf(file, 0, EDGE_BYTES).toString().split('\n', 1));
    if (header?.type !== 'opened' || header.root !== root) return [];
    const tail = bytesOf(file, -EDGE_BYTES).toString().split('\n');
    const [last] = entriesIn(tail.slice(-2));
    const verdict = entriesIn(tail.filter((line) => line.includes('"verdict"')))
      .flatMap((entry) =>
        entry.type === 'progress' && entry.progress.type === 'settled' ? entry.progress.verdict : [],
      )
      .at(-1);
    const { startedAt, pid, cores, isOneShot } = header;
    const state = last?.type === 'closed' ? 'closed' : isRunning(pid) ? 'live' : 'killed';
    return [{ id, startedAt, pid, root, cores, isOneShot, state, verdict }];
  });
}

/** Each call gives the entries that have been written since the last, in the order of their lines. */
export function followJournal(stateFolder: string, id: string): () => JournalEntry[] {
  let read = { part: 0, bytes: 0 };
  return () => {
    const parts = journalFiles(stateFolder).find((journal) => journal.id === id)?.parts ?? [];
    return parts.flatMap((part) => {
      if (part < read.part) return [];
      const start = part === read.part ? read.bytes : 0;
      const bytes = bytesOf(partFile(stateFolder, id, part), start);
      // A line that is still being written waits for the next call.
      const whole = bytes.subarray(0, bytes.lastIndexOf(NEWLINE) + 1);
      read = { part, bytes: start + whole.length };
      return entriesIn(whole.toString().split('\n').slice(0, -1));
    });
  };
}

/** All that is kept of a journal, in order of time. */
export function readJournal(stateFolder: string, id: string): JournalEntry[] {
  return followJournal(stateFolder, id)().sort((a, b) => a.atMs - b.atMs);
}
