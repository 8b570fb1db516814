import { randomUUID } from 'node:crypto';
import { accessSync, appendFileSync, mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import type { SharedSettings } from '../../actors/shared/actor.ts';
import { isRunning, journalFiles, partFile } from '../../actors/shared/journal-files.ts';
import { statOf } from '../../actors/shared/paths.ts';
import type { EntryOf, JournalEntry, JournalHeader } from '../../machines/contracts/journal.ts';
import { endsChartsOf } from '../../machines/policy/telemetry/journal.ts';
import { LIMITS } from '../../machines/policy/limits.ts';

function linesOf(entries: JournalEntry[]): string {
  return entries.map((entry) => `${JSON.stringify(entry)}\n`).join('');
}

/** A quarter of the journals go at once, so that most commands only have to look. */
const KEPT_SHARE = 0.75;

/** The oldest go first, but those of other running processes last of all: a watch outlasts many commands. */
function prune(stateFolder: string, ownId: string): void {
  const others = journalFiles(stateFolder).flatMap(({ id, pid, parts }) => {
    const files = parts.map((part) => partFile(stateFolder, id, part));
    return id === ownId ? [] : { pid, files, size: files.reduce((sum, file) => sum + (statOf(file)?.size ?? 0), 0) };
  });
  const room = LIMITS.allJournalsBytes - LIMITS.journalBytes;
  if (others.length < LIMITS.keptJournals && others.reduce((sum, { size }) => sum + size, 0) <= room) return;
  const inUse = others.filter(({ pid }) => pid !== process.pid && isRunning(pid));
  let bytes = 0;
  for (const [index, { files, size }] of [...new Set([...inUse, ...others])].entries()) {
    bytes += size;
    if (index >= LIMITS.keptJournals * KEPT_SHARE || bytes > room)
      for (const file of files) rmSync(file, { force: true });
  }
}

/** The files of one journal. Nothing is created before the first batch. */
export class JournalWriter {
  readonly id: string;
  readonly #stateFolder: string;
  readonly #header: Omit<JournalHeader, 'atMs' | 'part'>;
  /** The charts that are running, so that each part can be read alone. */
  readonly #charts = new Map<string, EntryOf<'transition'>>();
  #part = -1;
  #bytes = Infinity;

  constructor({ stateFolder, root, cores, isOneShot }: SharedSettings) {
    const [startedAt, { pid }] = [Date.now(), process];
    this.id = `${startedAt.toString(36)}-${pid}-${randomUUID().slice(0, 8)}`;
    this.#stateFolder = stateFolder;
    this.#header = { actor: 'supervisor', type: 'opened', startedAt, pid, root, cores, isOneShot };
  }

  write(entries: JournalEntry[]): void {
    const text = linesOf(entries);
    const bytes = Buffer.byteLength(text);
    try {
      // Someone may have deleted this journal.
      if (this.#bytes + bytes > LIMITS.journalBytes / 2 || !statOf(this.#file)) this.#beginPart(entries[0]?.atMs ?? 0);
      appendFileSync(this.#file, text);
      this.#bytes += bytes;
    } catch {
      // A journal that cannot be written must not cost a verdict.
    }
    for (const entry of entries) if (entry.type === 'transition') this.#track(entry);
  }

  get #file(): string {
    return partFile(this.#stateFolder, this.id, this.#part);
  }

  #beginPart(atMs: number): void {
    // A project that has been deleted must not come back.
    accessSync(this.#stateFolder);
    mkdirSync(path.dirname(this.#file), { recursive: true, mode: 0o700 });
    const part = ++this.#part;
    const charts = [...this.#charts.values()].map((entry) => ({ ...entry, atMs, event: 'restated', taken: [] }));
    const text = linesOf([{ atMs: part === 0 ? 0 : atMs, ...this.#header, part }, ...charts]);
    appendFileSync(this.#file, text, { mode: 0o600 });
    this.#bytes = Buffer.byteLength(text);
    if (part > 1) rmSync(partFile(this.#stateFolder, this.id, part - 2), { force: true });
    prune(this.#stateFolder, this.id);
  }

  #track(entry: EntryOf<'transition'>): void {
    if (entry.status === 'active') this.#charts.set(entry.instance, entry);
    else this.#charts.delete(entry.instance);
    if (!endsChartsOf(entry, entry.label ?? '')) return;
    for (const [instance, { actor }] of this.#charts) if (actor === entry.label) this.#charts.delete(instance);
  }
}
