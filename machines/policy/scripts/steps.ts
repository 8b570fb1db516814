import { parseScript, type Command } from './shell-syntax.ts';
import { HOUSEKEEPING } from './tools.ts';
import { ASSIGNMENT } from './words.ts';

/** A simple command whose status counts, unless it only tidies up and the script lets it fail. */
export interface ScriptStep {
  words: string[];
  mayFail: boolean;
}

const SHELL_STATE =
  /^(export|unset|set|source|\.|eval|exec|trap|wait|read|alias|pushd|popd|umask|ulimit|shift|return|for|case|function|time|command|type|test|\[\[?)$/;
const FORMATS_OUTPUT =
  /^(tee|cat|tail|head|less|faucet|tnyan|snazzy|colortape|pino-pretty|bunyan|tap-(spec|dot|min|arc|diff|difflet|nyan|summary|mocha-reporter|xunit|junit|prettify|nirvana))$/;

export function programOf(command: Command | ScriptStep | undefined): string {
  return command?.words.find((word) => !ASSIGNMENT.test(word)) ?? '';
}

/** `true`, `:`, `exit 0` and `echo`: they check nothing, and after another command they hide its status. */
export function alwaysSucceeds(command: Command): boolean {
  const isNoOp = /^(true|:|echo|printf)$/.test(programOf(command)) || command.words.join(' ') === 'exit 0';
  return isNoOp && command.keywords.length === 0 && !writesFile(command);
}

export function onlyFormats(command: Command): boolean {
  const [first = '', second = ''] = command.words;
  // What `tee` writes is a log. A later step that reads it fails without it, which is the safe side.
  return FORMATS_OUTPUT.test(first === 'npx' ? second : first) && command.keywords.length === 0;
}

export function passesFailureOn(command: Command): boolean {
  return /^(false|exit( ([1-9]\d*|"?\$[\w?{}]+"?))?)$/.test(command.words.join(' '));
}

function writesFile(command: Command): boolean {
  return command.redirections.some((redirection) => !/^\d?>(&\d|\/dev\/null)$/.test(redirection));
}

/** The script as a list of steps that must all pass, without what masks them. Undefined where it is more than that. */
export function readSteps(text: string): ScriptStep[] | undefined {
  const { commands, plain } = parseScript(text);
  if (!plain) return undefined;
  const steps: ScriptStep[] = [];
  for (const [at, command] of commands.entries()) {
    const joint = commands[at - 1]?.operator;
    const program = programOf(command);
    if (command.operator === '&' || writesFile(command)) return undefined;
    if (joint === '|') {
      if (!onlyFormats(command)) return undefined;
    } else if (joint === '||') {
      if (!alwaysSucceeds(command) && !passesFailureOn(command)) return undefined;
    } else if (!alwaysSucceeds(command) && !/^set -[eux]+$/.test(command.words.join(' '))) {
      // `a || echo failed && exit 1` ends in a step that runs whatever `a` did.
      if (program === '' || SHELL_STATE.test(program) || (program === 'exit' && commands.length > 1)) return undefined;
      const next = commands[at + 1];
      const isMasked = next && (command.operator === ';' || (command.operator === '||' && alwaysSucceeds(next)));
      steps.push({ words: command.words, mayFail: Boolean(isMasked) && HOUSEKEEPING.test(program) });
    }
  }
  return steps;
}
