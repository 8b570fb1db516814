import picocolors from 'picocolors';
import { holdsText, observerService, type Progress, type Report } from '../../machines/contracts/observer.ts';
import { observerMachine } from '../../machines/observer.ts';
import { describeProgress, describeScan, type Tally } from '../../machines/policy/telemetry/lines.ts';
import type { RunningActor, Settings, StartActor } from '../shared/actor.ts';
import { createChart } from '../shared/chart.ts';
import { serve } from '../shared/messaging.ts';
import { takingTurns } from '../shared/turns.ts';
import { Journal } from './journal.ts';
import type { LiveView } from './live-view.ts';
import { Screen, write } from './screen.ts';

export const start: StartActor = (settings) => observe(settings, new Journal(settings));

/** Without a journal it only shows progress: that of a verification which another process runs. */
export function observe(settings: Settings, journal?: Journal): RunningActor {
  const { mode, columns, colour } = settings.progress;
  const palette = picocolors.createColors(colour);
  const manner = { palette, isLive: mode === 'live', isDetailed: settings.user.observer === 'detailed' };
  const begin = (verification: string): { verification: string; screen: Screen; tally: Tally } => ({
    verification,
    screen: new Screen(settings.root),
    tally: { failure: 0, note: 0 },
  });
  let current = begin('');
  let view: LiveView | undefined;

  function lineOf(progress: Progress): string | undefined {
    const { screen, tally } = current;
    if (progress.type === 'failure' || progress.type === 'note') tally[progress.type]++;
    const line = describeProgress(screen.censored(progress), tally, manner);
    return line === undefined ? undefined : screen.admit(line);
  }

  const machine = observerMachine.provide({
    actions: {
      journal: ({ event }) => journal?.append(event),
      printLine({ event }) {
        const line = lineOf(event.progress);
        if (line !== undefined) write(`${line}\n`);
      },
      updateView: ({ event }) => view?.update(event.progress, lineOf(event.progress)),
      drawFrame: () => view?.draw(),
      clearView: () => view?.clear(),
      scanOutput() {
        const secrets = current.screen.scan();
        settings.trace.record({ type: 'shown', verification: current.verification, secrets });
        if (manner.isDetailed) write(`${palette.dim(describeScan(secrets))}\n`);
      },
    },
  });
  const chart = createChart(settings.trace, machine, { input: { mode } }).start();

  /** What showing an event needs is loaded first, so a verification with nothing to show loads nothing. */
  async function take(report: Report): Promise<void> {
    const { progress, env } = report;
    const type = progress.type === 'settled' ? 'SETTLED' : 'PROGRESS';
    if (type === 'PROGRESS' && mode !== 'off') {
      if (progress.verification !== current.verification) current = begin(progress.verification);
      if (holdsText(progress.type) || (manner.isDetailed && env)) await current.screen.loadCensor(env);
      if (mode === 'live')
        view ??= new (await import('./live-view.ts')).LiveView(columns, palette, (name) => current.screen.admit(name));
    }
    chart.send({ type, ...report });
  }

  const inTurn = takingTurns();
  const receive = serve(observerService, {
    async report(report) {
      await inTurn(() => take(report));
      await journal?.written;
    },
  });
  return {
    receive,
    stop() {
      chart.stop();
      view?.clear();
    },
  };
}
