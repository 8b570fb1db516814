import type { WriteStream } from 'node:tty';
import picocolors from 'picocolors';
import { listOf, printable } from '../../machines/policy/wording.ts';
import type { Progress, VerifyResult, WatchEvent } from '../index.ts';
import { renderResult } from './render.ts';
import { linesOf, type Activity, type Screen } from './watch-screen.ts';

export interface View extends Disposable {
  onEvent: (event: WatchEvent) => void;
  onProgress?: (progress: Progress) => void;
  onVerdict: (result: VerifyResult) => void;
}

const FRAME_MS = 100;
/** The terminal's second screen. */
const [ENTER, LEAVE] = ['\u001B[?1049h', '\u001B[?1049l'];
const [HOME, CLEAR_LINE, CLEAR_REST] = ['\u001B[H', '\u001B[2K', '\u001B[J'];

/** For a pipe or a log. The supervisor prints the progress. */
export function plainView(onVerdict: View['onVerdict']): View {
  return {
    onEvent(event) {
      if (event.type === 'polling') console.error(event.text);
      if (event.type === 'verifying' && event.changed.length > 0)
        console.error(printable(`changed: ${listOf(event.changed)}`));
    },
    onVerdict,
    [Symbol.dispose]: () => undefined,
  };
}

function note(activity: Activity, progress: Progress): void {
  if (progress.type === 'planned') activity.toRun.set(progress.gate, progress.toRun);
  if (progress.type === 'started') activity.running.set(progress.name, performance.now());
  if (progress.type === 'failure') activity.failures.push(progress.failure);
  if (progress.type === 'finished') {
    activity.running.delete(progress.name);
    if (progress.outcome !== 'cancelled') activity.done.add(progress.name);
  }
}

/** One screen, redrawn in place. It has a timer only while something runs, and leaves the last verdict behind. */
export function screenView(output: WriteStream): View {
  const screen: Screen = { verdict: undefined, activity: undefined, polling: undefined };
  let timer: NodeJS.Timeout | undefined;
  let shown = '';
  function draw(): void {
    const lines = linesOf(screen, { rows: output.rows, columns: output.columns, nowMs: performance.now() }, picocolors);
    const frame = HOME + lines.map((line) => CLEAR_LINE + line).join('\n') + CLEAR_REST;
    if (frame !== shown) output.write((shown = frame));
  }
  function redraw(): void {
    shown = '';
    draw();
  }
  output.write(ENTER);
  output.on('resize', redraw);
  return {
    onEvent(event) {
      if (event.type === 'polling') screen.polling = event.text;
      if (event.type === 'verifying') {
        const changed = event.changed.length > 0 ? event.changed : (screen.activity?.changed ?? []);
        screen.activity = { changed, toRun: new Map(), done: new Set(), running: new Map(), failures: [] };
        timer ??= setInterval(draw, FRAME_MS);
      }
      draw();
    },
    onProgress: (progress) => screen.activity && note(screen.activity, progress),
    onVerdict(result) {
      screen.verdict = { result, changed: screen.activity?.changed ?? [], at: new Date() };
      screen.activity = undefined;
      clearInterval(timer);
      timer = undefined;
      draw();
    },
    [Symbol.dispose]() {
      clearInterval(timer);
      output.off('resize', redraw).write(LEAVE);
      if (screen.verdict && !screen.activity) output.write(`${renderResult(screen.verdict.result, picocolors)}\n`);
    },
  };
}
