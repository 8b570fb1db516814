import type { JournalEntry, JournalInfo } from '../../machines/contracts/journal.ts';

/** What the server tells the page. */
export type News = { journals: JournalInfo[] } | { entries: JournalEntry[] };
