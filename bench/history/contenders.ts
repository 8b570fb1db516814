import { setTimeout as sleep } from 'node:timers/promises';
import { FAILURE_LINE, outputTail, runCommand, shell, type Command, type Run } from '../shared/run-command.ts';
import { describeReasons, readReport, verifyCommand } from '../shared/ues.ts';
import { watchWithRunner, watchWithUes, type Contender as Watcher } from '../watch/contenders.ts';
import type { HistoryCheckout } from './versions.ts';

export interface Timing {
  hasPassed: boolean;
  ms: number;
  /** Until the first failure was printed. Only commands tell. */
  firstFailureMs?: number | undefined;
  filesRun?: number;
}

export interface Session extends AsyncDisposable {
  /** Makes the edit, and times the answer to it. */
  answer(edit: () => void): Promise<Timing>;
}

export interface Contender {
  name: string;
  isUes: boolean;
  ignoresEdits?: boolean | undefined;
  open(): Session;
}

/** A person does not save in the very moment of a verdict, and every watcher gets the time. */
const THINKING_MS = 1000;

function commandSession(
  checkout: HistoryCheckout,
  command: Command,
  read: (run: Run) => Pick<Timing, 'hasPassed' | 'filesRun'>,
): Session {
  return {
    async answer(edit) {
      edit();
      const run = await runCommand(command, checkout, undefined, { pattern: FAILURE_LINE });
      return { ...read(run), ms: run.wallMs, firstFailureMs: run.markedMs };
    },
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}

function readUes(run: Run): Pick<Timing, 'hasPassed' | 'filesRun'> {
  const report = readReport(run);
  if (!report || report.verdict === 'UNVERIFIED')
    throw new Error(`ues gave no verdict: ${report ? describeReasons(report) : outputTail(run)}`);
  return { hasPassed: report.verdict === 'PASS', filesRun: report.ran.length };
}

/** A runner may start again for the later files of one save. With `settles`, its last run in a row ends the wait. */
function watchSession(watcher: Watcher, settles: boolean): Session {
  return {
    async answer(edit) {
      await sleep(THINKING_MS);
      const savedAtMs = performance.now();
      edit();
      const timing = { hasPassed: true, ms: 0, filesRun: 0 };
      do {
        const { hasPassed, filesRun, atMs } = await watcher.answer();
        if (atMs === undefined) break;
        Object.assign(timing, { hasPassed, ms: atMs - savedAtMs, filesRun: timing.filesRun + filesRun });
      } while (settles);
      return timing;
    },
    [Symbol.asyncDispose]: () => watcher[Symbol.asyncDispose](),
  };
}

/** One-shot commands, with whatever they keep on disk. */
export function coldContenders(checkout: HistoryCheckout, cli: string, workers: number): Contender[] {
  // A real commit may delete a test, and its author would accept that.
  const ues: Command = [...verifyCommand(cli, checkout.node), '--accept-test-changes'];
  return [
    { name: 'ues verify', isUes: true, open: () => commandSession(checkout, ues, readUes) },
    ...checkout.subject.peers(workers).map(({ script, ignoresEdits }) => ({
      name: script,
      isUes: false,
      ignoresEdits,
      open: () => commandSession(checkout, shell(script), ({ exitCode }) => ({ hasPassed: exitCode === 0 })),
    })),
  ];
}

/** Processes that stay. None where the runner has nothing to keep warm. */
export function warmContenders(checkout: HistoryCheckout, cli: string, workers: number): Contender[] {
  const { watcher: runner } = checkout.subject;
  if (!runner) return [];
  return [
    { name: 'ues watch', isUes: true, open: () => watchSession(watchWithUes(cli, checkout), false) },
    {
      name: `${runner} --watch`,
      isUes: false,
      open: () => watchSession(watchWithRunner(runner, checkout, workers), true),
    },
  ];
}
