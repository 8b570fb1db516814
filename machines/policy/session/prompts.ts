import { headlineOf } from '../budget/task-signals.ts';

const READ_CHARS = 8000;
const NAMED_PATHS = 20;
/** A host's own command, but not a task that starts with an absolute path. */
const HOST_COMMAND = /^\/[\w:-]+(?:\s|$)/;
const SMALL_TALK =
  /^(?:(?:hi|hello|hey|thanks?|thank you|cheers|ok(?:ay)?|yes|yep|no|nope|sure|great|good|nice|cool|perfect|please|there|continue|proceed|go (?:on|ahead)|do it|carry on|keep going|try again|stop|bye|lgtm|looks good)\b\W*)+$/i;
const WORK =
  /\b(?:fix|add|implement|refactor|rename|remov|delet|updat|upgrad|chang|creat|debug|migrat|optimi[sz]|support|mak|rewrit|review|test|bug|error|crash|fail|build|lint|function|class|modul|endpoint|code|repo)\w*|\w[(_/]|\w\.[a-z]{1,4}\b|`/i;
const PATH = /(?<=^|[\s"'`(@=])(?:~|\.\.|[A-Za-z]:)?[/\\][^\s"'`)]+/g;

/** False for what needs no look at the repository: thanks, "go on", a slash command, and the gate's own words. */
export function mayBeTask(prompt: string): boolean {
  const headline = headlineOf(prompt);
  const isBrief = prompt.trim() === headline && headline.length < 80;
  return (
    /[\p{L}\p{N}]/u.test(prompt) &&
    !HOST_COMMAND.test(headline) &&
    !prompt.slice(0, 200).includes('ues: the work is not verified') &&
    !(isBrief && SMALL_TALK.test(headline))
  );
}

/** Words are only known in English, so a prompt in another script is taken for work. */
export function isEngineering(prompt: string, groundedFiles: number): boolean {
  const text = prompt.slice(0, READ_CHARS);
  return groundedFiles > 0 || WORK.test(text) || /[^\P{L}a-z]/iu.test(text);
}

/** The paths in a prompt that may lie outside the workspace, as written. */
export function pathsNamedIn(prompt: string): string[] {
  const found = prompt.slice(0, READ_CHARS).match(PATH) ?? [];
  return found.slice(0, NAMED_PATHS).map((file) => file.replace(/[.,;:!?]+$/, '').replace(/(?::\d+)+$/, ''));
}

/** The first lines that fit, with no code fence left open. */
export function firstLines(text: string, chars: number): string {
  const lines = text.slice(0, Math.max(0, text.lastIndexOf('\n', chars))).split('\n');
  const fences = lines.flatMap((line, at) => (line.startsWith('```') ? at : []));
  return lines.slice(0, fences.length % 2 === 1 ? fences.at(-1) : undefined).join('\n');
}
