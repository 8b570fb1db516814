import type { Pack } from '../../contracts/context.ts';
import type { Candidate } from '../../contracts/search.ts';
import { listOf } from '../wording.ts';

const EXCERPT_HEADING = /^### (.+):(\d+)-(\d+)$/gm;

/** Where a pack points. Its text stays here: it was cut for the agent without being redacted. */
export function placesIn({ files, text }: Pack): Candidate[] {
  const headings = [...text.matchAll(EXCERPT_HEADING)];
  return files.map(({ path, reason, tests }) => ({
    path,
    reason: tests.length > 0 ? `${reason}; executed by ${listOf(tests)}` : reason,
    ranges: headings
      .filter(([, file]) => file === path)
      .map(([, , start, end]) => ({ start: Number(start), end: Number(end) })),
  }));
}
