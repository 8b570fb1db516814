import type { Command } from 'commander';
import { count, printable } from '../../machines/policy/wording.ts';
import { createSupervisor, findRoot, type AdvisorStatus, type Consultation, type Supervisor } from '../index.ts';
import { EXIT_CODES, print, printNote, textOf } from './terminal.ts';

interface Flags {
  json?: boolean;
  dryRun?: boolean;
}

const open = (): Promise<Supervisor> => createSupervisor({ root: findRoot(process.cwd()) });
const tell = (line: string): void => console.error(printable(line));

function renderStatus(status: AdvisorStatus): string {
  const { mode, provider, model, address, state, cause, contextTokens, learner, notes } = status;
  const rows = {
    mode:
      mode === 'off' ? 'off: only ues advisor ask sends anything. UES_WEB_REASONING_MODE=auto lets runs ask.' : mode,
    provider: `${provider}, ${model} at ${address}`,
    state: `${state}: ${cause}`,
    window: `${contextTokens.value} tokens (${contextTokens.provenance})`,
    learner: `${count(learner.samples, 'sample')}, moving the turn budget by ${learner.turnAdjustment}`,
  };
  const lines = [...Object.entries(rows), ...notes.map((note) => ['note', note] as const)];
  return printable(lines.map(([label, value]) => `${label.padEnd(9)} ${value}`).join('\n'));
}

/** What was sent beyond the question's own packet is the user's to know. */
function remarksOn({ outcome, state, reason, turns }: Consultation): string[] {
  const evidence = turns
    .flatMap((turn) => turn.evidence)
    .map(({ kind, target, chars, refusal }) => {
      const name = `${kind} ${target}`.trim();
      return refusal
        ? `The advisor asked for ${name}. Refused: ${refusal}.`
        : `Sent ${name}: ${count(chars, 'character')}.`;
    });
  if (outcome === 'dry-run') return ['Nothing was sent. A reply may ask, once, for more of the repository.'];
  return outcome === 'advised' ? evidence : [...evidence, `ues: no advice${state ? ` (${state})` : ''}: ${reason}`];
}

export function addAdvisorCommands(ues: Command, signal: AbortSignal): void {
  const advisor = ues.command('advisor').description('consult an outside model, whose words are never a verdict');
  advisor
    .command('ask')
    .description('send one question, with context from the repository; this is consent, in any mode')
    .argument('<question>', 'the question, or - for standard input')
    .option('--dry-run', 'print exactly what would be sent, and send nothing')
    .option('--json', 'print the consultation as JSON')
    .action(async (given: string, { json, dryRun }: Flags) => {
      const question = await textOf(given, signal);
      await using supervisor = await open();
      supervisor.notes.forEach(printNote);
      const consultation = await supervisor.advisor.ask({ question, dryRun, signal });
      if (json || consultation.text) print(consultation, json, ({ text }) => text);
      remarksOn(consultation).forEach(tell);
      if (consultation.text === '') process.exitCode = EXIT_CODES.UNVERIFIED;
    });
  advisor
    .command('status')
    .description("the advisor's mode, provider and state; makes no request while the mode is off")
    .option('--json', 'print the status as JSON')
    .action(async ({ json }: Flags) => {
      await using supervisor = await open();
      print(await supervisor.advisor.status({ signal }), json, renderStatus);
    });
  advisor
    .command('login')
    .description('sign in to the chat page by hand')
    .option('--json', 'print the state as JSON')
    .action(async ({ json }: Flags) => {
      await using supervisor = await open();
      const observation = await supervisor.advisor.login({ onNotice: tell, signal });
      print(observation, json, ({ state, cause }) => printable(`${state}: ${cause}`));
      if (observation.state !== 'ready') process.exitCode = EXIT_CODES.UNVERIFIED;
    });
}
