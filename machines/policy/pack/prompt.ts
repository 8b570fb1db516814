import type { Access } from '../../contracts/delegation.ts';
import { Fault } from '../../contracts/fault.ts';
import type { PlanCheck, Turn } from '../../contracts/run.ts';
import { LIMITS } from '../limits.ts';
import { listOf } from '../wording.ts';

const PLACEHOLDER = /\{prompt(?:-file)?\}/;
/** A whole argument, or the value of an option. Anywhere else it may be inside a shell's command line. */
const ARGUMENT = /^(--?[\w-]+=)?\{prompt(-file)?\}$/;
const PLAN_CHARS = 6000;
const TASK_END = '\n\n<!-- End of the task -->';

const CHILD_INSTRUCTIONS: Record<Access, string> = {
  read: 'Do not edit anything. End with a short report of what you found, with `path:line` for each claim.',
  write: 'Make the change in the files, and do not skip or delete tests. End with a short report of what you changed.',
};

export interface Briefing {
  task: string;
  pack: string;
  /** Already marked as data. */
  advice: string | undefined;
  turn: Turn;
  attempts: number;
  /** Set where the agent does not start there. */
  root: string | undefined;
  plan: (PlanCheck & { text: string }) | undefined;
}

function instructionFor({ turn: { kind, attempt }, attempts }: Briefing): string {
  if (kind === 'plan')
    return 'Do not edit anything in this turn. Print a short plan that names each file to change by its path.';
  const retry = `This is attempt ${attempt} of ${attempts}. The earlier edits are still in place, and the checks fail as shown. `;
  return `${attempt > 1 ? retry : ''}Make the change in the files. The project's checks run when you exit; do not skip or delete tests to pass them.`;
}

/** It starts with a heading, so that no program takes it for an option. */
function framed(task: string, parts: string[], instruction: string, root: string | undefined): string {
  const paths = root === undefined ? '' : ` Paths are from ${root}.`;
  return [`# Task\n\n${task.trim()}${TASK_END}`, ...parts, `# This turn\n\n${instruction}${paths}\n`].join('\n\n');
}

/** The task in a prompt that was made here. Any other text is its own task. */
export function taskIn(prompt: string): string {
  const end = prompt.indexOf(TASK_END);
  return end < 0 ? prompt : prompt.slice(0, end).replace(/^\s*# Task\n\n/, '');
}

export function childPromptFor(briefing: Pick<Briefing, 'task' | 'pack' | 'root'> & { access: Access }): string {
  const { task, pack, root, access } = briefing;
  const role = 'Another agent gave you this part of its work. It gets only your last message, and has the checks run.';
  return framed(task, [pack], `${role} ${CHILD_INSTRUCTIONS[access]}`, root);
}

export function promptFor(briefing: Briefing): string {
  const { task, pack, advice, root, plan } = briefing;
  const absent = plan?.missing.length ? [`These files of the plan do not exist yet: ${listOf(plan.missing)}.`] : [];
  const parts = [
    pack,
    ...(advice ? [`# Advice\n\n${advice}`] : []),
    ...(plan?.text.trim() ? [`# Your plan\n\n${plan.text.trim().slice(-PLAN_CHARS)}`, ...absent] : []),
  ];
  return framed(task, parts, instructionFor(briefing), root);
}

export function checkPlaceholders(agent: string[]): void {
  const [program = '', ...args] = agent;
  const misplaced = PLACEHOLDER.test(program)
    ? program
    : args.find((word) => PLACEHOLDER.test(word) && !ARGUMENT.test(word));
  if (misplaced === undefined) return;
  const advice = 'It must be an argument of its own. In a shell command, use "$UES_PROMPT_FILE" or standard input.';
  throw new Fault('BAD_OPTION', `The placeholder in ${JSON.stringify(misplaced)} cannot be filled safely. ${advice}`);
}

/** The agent's command for one turn. With no placeholder in it, the prompt is its standard input. */
export function commandFor(
  agent: string[],
  prompt: string,
  file: string,
  platform: string,
): { argv: string[]; input: string | undefined } {
  // On Windows an agent may be a batch file, whose shell would run the lines of a prompt as commands.
  const fits =
    platform !== 'win32' && new TextEncoder().encode(prompt).length <= LIMITS.argumentBytes && !prompt.includes('\0');
  const text = fits ? prompt : `Your task and its context are in the file ${file}. Read all of it, and do as it says.`;
  const argv = agent.map((word) =>
    word.replace(ARGUMENT, (_, option = '', isFile) => `${option}${isFile ? file : text}`),
  );
  return { argv, input: agent.some((word) => ARGUMENT.test(word)) ? undefined : file };
}
