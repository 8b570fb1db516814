import { parseScript, type Command } from './shell-syntax.ts';
import { alwaysSucceeds, onlyFormats, passesFailureOn, programOf } from './steps.ts';
import { HOUSEKEEPING, roleOfCommand } from './tools.ts';
import { literal } from './words.ts';

/** Commands that prepare, probe or feed. Their status says nothing about the project. */
const NO_CHECK =
  /^(|echo|printf|true|:|cd|export|unset|set|source|\.|trap|for|case|read|sleep|kill|wait|exit|which|command|type|test|\[\[?|cat|ls|find|git|grep|sed|awk|sort|uniq|tr|cut|head|tail|wc|yes)$/;

const CLOSER = /^([)}]|fi|done|esac)$/;

function isCheck(command: Command): boolean {
  const program = programOf(command);
  return !(NO_CHECK.test(program) || HOUSEKEEPING.test(program)) || command.words.includes('-exec');
}

function closesGroup(command: Command): boolean {
  return CLOSER.test(command.keywords[0] ?? '');
}

/** For a script that runs whole: the same script, less what can be taken out so that every failure counts. */
export function unmask(text: string): string {
  const { commands } = parseScript(text);
  for (const [at, command] of commands.entries()) {
    const next = commands[at + 1];
    if (!next || !(isCheck(command) || closesGroup(command))) continue;
    const isLast = at + 2 === commands.length;
    const masks =
      (command.operator === '||' && alwaysSucceeds(next) && !commands.slice(at + 2, at + 3).some(passesFailureOn)) ||
      (command.operator === '|' && onlyFormats(next) && next.redirections.length === 0 && next.operator !== '|') ||
      (command.operator === ';' && isLast && alwaysSucceeds(next));
    if (masks) return unmask(text.slice(0, command.end) + text.slice(next.end));
  }
  // `set -e` would skip the clean-up of a script that keeps the status itself.
  const goesOn = commands.some((_, at) => isLostInSequence(commands, at));
  return goesOn && !text.includes('$?') && !stopsOnFailure(commands) ? `set -e; ${text}` : text;
}

/** The first command whose failure the script's status would not show, as written. */
export function findMasked(text: string): string | undefined {
  const { commands } = parseScript(text);
  const stops = stopsOnFailure(commands);
  const failsLater = (at: number): boolean => commands.slice(at + 1).some(passesFailureOn);
  const masked = commands.find((command, at) => {
    const { operator, keywords } = command;
    if (operator === '||' && alwaysSucceeds(command)) return true;
    if (!isCheck(command) && !(closesGroup(command) && commands.slice(0, at).some(isCheck))) return false;
    if (keywords.some((keyword) => /^(if|elif|while|until)$/.test(keyword))) return !failsLater(at);
    if (operator === '|') return !/set -\w*o pipefail/.test(text);
    if (operator === '&') return text.includes('wait') ? !/wait-on|wait "?\$/.test(text) : isKnownCheck(command);

    // A failure skips the rest of its `&&` list, and is then in the hands of whatever follows that list.
    const end = endOfList(commands, at);
    if (commands[end]?.operator === '||') return !failsLater(end);
    // `set -e` does not hold inside a list, nor inside a group that is part of one.
    const isInListedGroup = commands
      .slice(at)
      .some((later) => closesGroup(later) && /^(&&|\|\|)$/.test(later.operator));
    return isLostInSequence(commands, end, true) && (!stops || end > at || isInListedGroup);
  });
  return masked && [...masked.keywords, ...masked.words, masked.operator].join(' ').trim();
}

/** The last command of the `&&` list that goes on from `start`, passing over the groups in it. */
function endOfList(commands: Command[], start: number): number {
  let end = start;
  for (let depth = 0; end + 1 < commands.length;) {
    if (depth <= 0 && commands[end]?.operator !== '&&' && commands[end]?.operator !== '|') break;
    const { keywords = [], words = [] } = commands[++end] ?? {};
    if (words[0] === 'for' || words[0] === 'case') depth++;
    depth += keywords.filter((keyword) => /^([({]|if|while|until)$/.test(keyword)).length;
    depth -= keywords.filter((keyword) => CLOSER.test(keyword)).length;
  }
  return end;
}

function isKnownCheck({ words }: Command): boolean {
  return roleOfCommand(words.map(literal)) !== undefined || words.some((word) => /^(test|lint|typecheck)\b/.test(word));
}

function stopsOnFailure(commands: Command[]): boolean {
  const sets = (pattern: RegExp): boolean => commands.some(({ words }) => pattern.test(words.join(' ')));
  return sets(/^set -\w*e/) && !sets(/^set \+\w*e/);
}

/** True where another command, or another round of a loop, replaces this command's status. */
function isLostInSequence(commands: Command[], at: number, carriesCheck = false): boolean {
  const command = commands[at];
  const next = commands[at + 1];
  if (!command || !next || command.operator !== ';') return false;
  if (!carriesCheck && !isCheck(command) && !closesGroup(command)) return false;
  if (/^([)}]|fi|then|do|else|elif|esac)$/.test(next.keywords[0] ?? '')) return false;
  const keepsStatus = next.words.some((word) => word.includes('$?')) && commands.slice(at + 1).some(passesFailureOn);
  return !keepsStatus && !passesFailureOn(next);
}
