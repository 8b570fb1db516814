import { writeFileSync } from 'node:fs';
import picocolors from 'picocolors';
import { observerService } from '../../machines/contracts/observer.ts';
import { observerMachine } from '../../machines/observer.ts';
import type { RunningActor, Settings, StartActor } from '../shared/actor.ts';
import { createChart } from '../shared/chart.ts';
import { serve } from '../shared/messaging.ts';
import { Journal } from './journal.ts';
import { Lines } from './lines.ts';
import type { LiveView } from './live-view.ts';

const STANDARD_ERROR = 2;

/** Straight to the descriptor: a worker's `process.stderr` would go through the host's thread. */
function write(text: string): void {
  try {
    writeFileSync(STANDARD_ERROR, text);
  } catch {
    // The reader has gone, or is not keeping up. Progress is not worth waiting for.
  }
}

export const start: StartActor = (settings) => observe(settings, new Journal(settings));

/** Without a journal it only shows progress: that of a verification which another process runs. */
export function observe(settings: Settings, journal?: Journal): RunningActor {
  const { mode, columns, colour } = settings.progress;
  const palette = picocolors.createColors(colour);
  const lines = new Lines(palette);
  let view: LiveView | undefined;
  const loadView = async (): Promise<void> => {
    const module = await import('./live-view.ts');
    view ??= new module.LiveView(write, columns, palette);
  };

  const machine = observerMachine.provide({
    actions: {
      journal: ({ event }) => journal?.append(event),
      printLine({ event }) {
        const line = lines.describe(event.progress);
        if (line !== undefined) write(`${line}\n`);
      },
      updateView: ({ event }) => view?.update(event.progress, lines.describe(event.progress)),
      drawFrame: () => view?.draw(),
      clearView: () => view?.clear(),
    },
  });
  const chart = createChart(settings.trace, machine, { input: { mode } }).start();

  let viewLoaded: Promise<void> | undefined;
  const receive = serve(observerService, {
    async report(report) {
      const type = report.progress.type === 'settled' ? 'SETTLED' : 'PROGRESS';
      if (mode === 'live' && type === 'PROGRESS') viewLoaded ??= loadView();
      await viewLoaded;
      chart.send({ type, ...report });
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
