import { setTimeout } from 'node:timers/promises';
import { followJournal, listJournals } from '../../actors/shared/journal-reader.ts';
import type { Redactor } from '../../actors/shared/redactor.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import type { News } from './news.ts';

export interface Source {
  stateFolder: string;
  root: string;
  redactor: Redactor;
}

/** The fields whose words come from the project. The others are ours, and the page depends on them. */
const THEIRS = new Set(
  'label purpose program name gate because path files root text message test file rerun log'.split(' '),
);

/** The journal stores names and paths as they are, and a page may be shown to others. Each distinct text is scanned once. */
function redactedJson(news: News, redactor: Redactor): string {
  const withTheirs = (change: (text: string) => string): string =>
    JSON.stringify(news, (key, value: unknown) => {
      if (!THEIRS.has(key)) return value;
      const visit = (item: unknown): unknown => (typeof item === 'string' ? change(item) : item);
      return Array.isArray(value) ? value.map(visit) : visit(value);
    });
  const found = new Set<string>();
  const json = withTheirs((text) => (found.add(text), text));
  const texts = [...found];
  const clean = redactor.redactValue(texts);
  const changed = new Map(texts.flatMap((text, at) => (clean[at] === text ? [] : [[text, clean[at] ?? ''] as const])));
  return changed.size === 0 ? json : withTheirs((text) => changed.get(text) ?? text);
}

/** Server-sent events: the list of journals when it changes, and one journal's entries as they are written. */
export async function* feed(source: Source, journal: string | null, signal: AbortSignal): AsyncGenerator<string> {
  const next = journal === null ? () => [] : followJournal(source.stateFolder, journal);
  const event = (news: News): string => `data: ${redactedJson(news, source.redactor)}\n\n`;
  let listed = { json: '', atMs: -Infinity };
  for (;;) {
    const entries = next();
    if (entries.length > 0) yield event({ entries });
    if (entries.at(-1)?.type === 'closed' || performance.now() - listed.atMs >= LIMITS.journalListMs) {
      const journals = listJournals(source);
      const json = JSON.stringify(journals);
      if (json !== listed.json) yield event({ journals });
      listed = { json, atMs: performance.now() };
    }
    await setTimeout(LIMITS.journalBatchMs, undefined, { signal });
  }
}
