import { fromPromise, toPromise } from 'xstate';
import { createChart } from '../../actors/shared/chart.ts';
import { agentLoopMachine } from '../../machines/agent-loop.ts';
import type { Pack } from '../../machines/contracts/context.ts';
import type { AgentResult, FinishedTurn, Turn } from '../../machines/contracts/run.ts';
import type { VerifyResult } from '../../machines/contracts/verdict.ts';
import { signalsOf } from '../../machines/policy/budget/task-signals.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { checkPlaceholders, promptFor, type Briefing } from '../../machines/policy/pack/prompt.ts';
import { takeTurn, type TurnOutcome } from './agent-turn.ts';
import type { RunHost } from './host.ts';
import type { AgentOptions } from './options.ts';
import { Run } from './run.ts';

/** The whole loop around a command-line agent. */
export async function runAgent(host: RunHost, options: AgentOptions): Promise<AgentResult> {
  const { task, signal, timeoutMs, onProgress, attempts = LIMITS.attempts, cwd = host.settings.root } = options;
  checkPlaceholders(options.agent);
  const run = await Run.start(host, options, { isCopied: true });
  const turns: FinishedTurn[] = [];
  let plan: Briefing['plan'];
  let briefed: { pack: Pack; advice: string } | undefined;
  let result: VerifyResult | undefined;

  async function turnOf(kind: Turn['kind'], attempt: number): Promise<TurnOutcome> {
    // The attempt's pack is fresh, unless a planning turn came between.
    const pack = briefed && turns.at(-1)?.kind !== 'plan' ? briefed.pack : await run.context({ signal });
    const turn = { kind, attempt, profile: run.budget.executionProfile, stage: pack.stage };
    run.announcer.turn(turn);
    await run.announcer.written;
    options.onTurn?.({ ...turn });
    const root = cwd === host.settings.root ? undefined : host.settings.root;
    const startMs = performance.now();
    const outcome = await takeTurn(
      host,
      options,
      turn,
      promptFor({ task, pack: pack.text, advice: briefed?.advice, turn, attempts, root, plan }),
    );
    const durationMs = Math.round(performance.now() - startMs);
    turns.push({ ...turn, failure: outcome.failure, durationMs });
    host.settings.trace.record({ type: 'turn', run: run.id, ...turn, hasFailed: Boolean(outcome.failure), durationMs });
    if (outcome.failure) run.report({ runtimeFailure: outcome.failure });
    return outcome;
  }

  function tell(notice: string): void {
    run.announcer.note(notice);
    options.onAdvisor?.(notice);
  }

  const machine = agentLoopMachine.provide({
    actors: {
      brief: fromPromise(async () => {
        const pack = await run.pack(signal);
        briefed = { pack, advice: (await run.advise(() => pack, signal, tell)).text };
        return run.phase === 'planning';
      }),
      plan: fromPromise(async ({ input }) => {
        const { failure, output } = await turnOf('plan', input.attempt);
        const text = failure ? '' : output;
        plan = { ...(await run.submitPlan({ plan: text, signal })), text };
      }),
      edit: fromPromise(async ({ input }) => !(await turnOf('edit', input.attempt)).failure),
      verify: fromPromise(async () => {
        result = await run.verify({ signal, timeoutMs, onProgress });
        // Nobody who asks for a typo means the agent to mend what was already broken.
        const isOld = result.failures.every(({ status }) => status === 'already-failing');
        return { verdict: result.verdict, isWorthRetrying: !(isOld && signalsOf(task).shape) };
      }),
    },
  });
  const chart = createChart(host.settings.trace, machine, { input: { attempts }, label: run.id });
  const { ending, error } = await toPromise(chart.start());
  const earlierNotes = run.record.notes;
  await Promise.all([run.close(), run.announcer.written]);
  for (const note of run.record.notes) options.onNote?.(note);
  if (ending === 'abandoned' || !result) throw error;

  const { record } = run;
  // Outside git a deletion leaves no trace.
  const idle = record.changed.length === 0 && host.settings.gitTop ? ['The agent changed no file.'] : [];
  const final = {
    ...result,
    notes: [...new Set([...result.notes.filter((note) => !earlierNotes.includes(note)), ...record.notes, ...idle])],
    run: { ...record, turns },
  };
  if (ending !== 'unfinished') return final;
  const message = `${turns.at(-1)?.failure} The checks pass, but the task may be unfinished. Read the agent's output, and run it again.`;
  return { ...final, verdict: 'UNVERIFIED', reasons: [{ code: 'AGENT_FAILED', message }] };
}
