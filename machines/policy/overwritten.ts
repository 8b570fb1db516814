import type { Overwritten } from '../contracts/pin.ts';
import { listOf } from './wording.ts';

/** Tells the user what has become of their uncommitted work, and where to get it back. */
export function describeOverwritten({ folder, discarded, edited, unstaged, lost }: Overwritten): string[] {
  const note = (files: string[], fate: string): string[] =>
    files.length > 0 ? [`Uncommitted work in ${listOf(files)} ${fate}`] : [];
  const copies = `Copies from before it are in ${folder}`;
  return [
    ...note(discarded, `was discarded during the run. ${copies}/files`),
    ...note(edited, `has changed during the run. ${copies}/files`),
    ...note(unstaged, `was staged, and the run has replaced it in the index. ${copies}/staged`),
    ...note(
      lost,
      'has changed during the run, and there is no copy: it was unreadable, past the limit on copies, or its copy is gone.',
    ),
  ];
}
