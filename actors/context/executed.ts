import type { Candidate, LineRange } from '../../machines/contracts/search.ts';
import type { Reach } from '../../machines/contracts/verifier.ts';
import { kindOf } from '../../machines/policy/search/file-kinds.ts';
import { digest } from '../shared/digest.ts';
import type { View } from './view.ts';

const PARSED_FILES = 6;

/** Where the functions that ran are, if the file is still as it was then. */
async function rangesOf(
  view: View,
  { path, functions, digest: ranOn }: Reach['executed'][number],
): Promise<LineRange[]> {
  const text = view.text(path);
  if (text === undefined || digest(text) !== ranOn) return [];
  const { outlineOf } = await import('../shared/parsing/outline.ts');
  const ran = new Set(functions.split(' '));
  const lineAt = (offset: number): number => text.slice(0, offset).split('\n').length;
  return (outlineOf(path, text, 'source')?.functions ?? [])
    .filter(({ id }) => ran.has(id))
    .map(({ start, end }) => ({ start: lineAt(start), end: lineAt(end) }));
}

/** The code that the failing tests ran: what the run changed first, then what the fewest other tests run. */
export async function executedFiles(view: View, executed: Reach['executed'], changed: string[]): Promise<Candidate[]> {
  const isChanged = (path: string): number => Number(changed.includes(path));
  const inOrder = executed
    .filter(({ path }) => view.layout.has(path) && kindOf(path) !== 'test')
    .sort((a, b) => isChanged(b.path) - isChanged(a.path) || a.sharedBy - b.sharedBy);
  const firsts = [...new Set(inOrder.map(({ path }) => path))].slice(0, PARSED_FILES);
  const uses = firsts.flatMap((path) => inOrder.find((use) => use.path === path) ?? []);
  return await Promise.all(
    uses.map(async (use) => ({
      path: use.path,
      reason: `the failing ${use.test} executes it`,
      ranges: await rangesOf(view, use),
    })),
  );
}
