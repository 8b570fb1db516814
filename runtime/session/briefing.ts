// What a host's agent is told beside the user's prompt.
import { writeLines } from '../../actors/shared/records.ts';
import type { Budget } from '../../machines/contracts/budget.ts';
import { firstLines } from '../../machines/policy/session/prompts.ts';

/** `root` is given where the agent does not start there. */
export function briefingOf(pack: string, { requiresPlan }: Budget, root: string | undefined): string {
  return [
    ...(requiresPlan ? ['Begin with a short plan that names the files to change, then carry it out.'] : []),
    ...(root === undefined ? [] : [`Paths are from ${root}.`]),
    pack,
  ].join('\n');
}

/** The first lines of one that is too long for the host. The whole of it goes to `file`. */
export function fitBriefing(text: string, maxChars: number | undefined, file: string): string {
  if (maxChars === undefined || text.length <= maxChars) return text;
  const pointer = writeLines(file, [text]) ? `\n\n(The whole of this context is in ${file})` : '';
  return firstLines(text, maxChars - pointer.length) + pointer;
}
