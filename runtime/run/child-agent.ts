import { randomUUID } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { fromPromise, toPromise } from 'xstate';
import { createChart } from '../../actors/shared/chart.ts';
import { EvidenceStore } from '../../actors/shared/evidence-store.ts';
import { takeLease, type HeldLease } from '../../actors/shared/lease.ts';
import { connect } from '../../actors/shared/messaging.ts';
import { childAgentMachine } from '../../machines/child-agent.ts';
import { CHILD_VARIABLE, type Access, type HandOff } from '../../machines/contracts/delegation.ts';
import { governorService } from '../../machines/contracts/governor.ts';
import { processesService, type Exit } from '../../machines/contracts/processes.ts';
import { SETTINGS } from '../../machines/contracts/settings.ts';
import { reportOf, withText } from '../../machines/policy/delegation/hand-off.ts';
import { childPromptFor, commandFor } from '../../machines/policy/pack/prompt.ts';
import { openCensor } from '../censor.ts';
import { definedVariables } from '../options.ts';
import { failureOf, lastOutput, stoppedAfter } from './agent-exit.ts';
import type { RunHost } from './host.ts';
import type { RunOptions } from './options.ts';
import type { Run } from './run.ts';

export interface Assignment extends Pick<RunOptions, 'task' | 'cwd' | 'env'> {
  id: string;
  access: Access;
  command: string[];
  /** Whether it has the work tree to itself. */
  isWriter: boolean;
  /** The value of `UES_CHILD`. */
  mark: string;
  timeoutMs: number;
  signal: AbortSignal;
}

/** Starts a run that only looks. */
export type Look = (options: RunOptions) => Promise<Run>;

/** One child agent, from its leases to its hand-off. However this settles, none of its processes is left. */
export async function runChild({ settings, send }: RunHost, look: Look, assignment: Assignment): Promise<HandOff> {
  const { id: label, task, access, command, isWriter, timeoutMs, signal } = assignment;
  const [governor, processes] = [connect(governorService, send), connect(processesService, send)];
  const id = randomUUID();
  const folder = path.join(settings.stateFolder, 'scratch', id);
  const [file, log, errorLog] = [path.join(folder, 'prompt.md'), path.join(folder, 'out'), path.join(folder, 'err')];
  const cwd = path.resolve(settings.root, assignment.cwd ?? '.');
  const env = {
    ...definedVariables(assignment.env),
    [CHILD_VARIABLE]: assignment.mark,
    UES_PROMPT_FILE: file,
    UES_TURN: access === 'write' ? 'edit' : 'read',
    // The resident may be this supervisor, whose checks could wait for the lease that the child holds.
    [SETTINGS.resident.variable]: 'false',
  };
  const leases: HeldLease[] = [];
  let own: Run | undefined;
  let prompt = '';
  let startMs = 0;
  let exit: Exit | undefined;
  let handOff: HandOff | undefined;

  async function collect(): Promise<void> {
    const { ending } = chart.getSnapshot().context;
    const durationMs = Math.round(performance.now() - startMs);
    const [censor, changed] = await Promise.all([openCensor(settings.root, { env }), isWriter && own?.changes(signal)]);
    // A program that fails says why on standard error.
    const printed = await Promise.all((ending === 'finished' ? [log] : [log, errorLog]).map(lastOutput));
    const output = censor.text(printed.join('\n'));
    const { isCut, ...report } = reportOf(output);
    handOff = withText({
      outcome: ending === 'abandoned' ? 'failed' : ending,
      reason: exit ? failureOf(exit, command[0]) : stoppedAfter(timeoutMs),
      access,
      ...report,
      fullReport: isCut ? await new EvidenceStore(settings).put(output) : undefined,
      changed: changed || [],
      durationMs,
    });
  }

  const machine = childAgentMachine.provide({
    actors: {
      lease: fromPromise(async () => {
        for (const name of isWriter ? (['MODEL_CHILD', 'WRITER'] as const) : (['MODEL_CHILD'] as const))
          leases.push(await takeLease(governor, { class: name, width: 1, purpose: 'a child agent' }, signal));
      }),
      // Fresh context: a pack for its own task, of the work tree as it is when its turn has come.
      brief: fromPromise(async () => {
        own = await look({ task, cwd, env: assignment.env, signal });
        const root = cwd === settings.root ? undefined : settings.root;
        prompt = childPromptFor({ task, pack: (await own.pack(signal)).text, access, root });
        await mkdir(folder, { recursive: true });
        await writeFile(file, prompt);
      }),
      spawn: fromPromise(async () => {
        startMs = performance.now();
        await processes.spawn(
          { ...commandFor(command, prompt, file, process.platform), id, scope: id, cwd, env, log, errorLog },
          signal,
        );
      }),
      exit: fromPromise(async ({ signal: waiting }) => {
        const news = await processes.next({ id }, signal);
        if (!waiting.aborted) ({ exit } = news);
        return exit?.code === 0;
      }),
      kill: fromPromise(() => processes.endScope({ scope: id })),
      collect: fromPromise(collect),
      release: fromPromise(async () => {
        await Promise.allSettled([own?.close(), rm(folder, { recursive: true, force: true })]);
        for (const lease of leases) await lease[Symbol.asyncDispose]();
      }),
    },
  });
  const chart = createChart(settings.trace, machine, { input: { timeoutMs }, label });
  const { error } = await toPromise(chart.start());
  if (!handOff) throw error;
  return handOff;
}
