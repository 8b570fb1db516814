import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ChartShape } from '../chart-shape.ts';
import { Canvas } from './canvas.tsx';
import type { Layouter } from './layout.ts';
import type { Replay } from './replay.ts';
import { lastAt, upTo, type StepOf } from './steps.ts';
import type { Instance } from './story.ts';
import { leavesOf } from './words.ts';

interface Props {
  replay: Replay;
  charts: ChartShape[];
  layouter: Layouter;
  chart: string;
  pinned: string | undefined;
  pin: (chart: string | undefined) => void;
}

interface Standing {
  instance: Instance;
  move: StepOf<'transition'>;
  isRunning: boolean;
}

/** Of each chart. Those that are running come before those that have ended. */
const SHOWN_INSTANCES = 8;

/** The one that moved last is first. */
function standingsOf({ story, cursor }: Replay, chart: string): Standing[] {
  const all = upTo(story.instances.get(chart) ?? [], cursor).flatMap((instance) => {
    const move = lastAt(instance.moves, cursor);
    return move ? { instance, move, isRunning: (instance.endedAt ?? Infinity) > cursor } : [];
  });
  const weightOf = ({ move, isRunning }: Standing): number =>
    move.index + (isRunning || move.index === cursor ? cursor : 0);
  return all.sort((a, b) => weightOf(b) - weightOf(a)).slice(0, SHOWN_INSTANCES);
}

export function ChartsView({ replay, charts, layouter, chart, pinned, pin }: Props): JSX.Element {
  const { story, cursor } = replay;
  const [picked, setPicked] = useState<Instance>();
  const [isZoomed, setZoomed] = useState(false);
  const shape = charts.find(({ id }) => id === chart);
  const standings = standingsOf(replay, chart);
  const shown = standings.find(({ instance }) => pinned && instance === picked) ?? standings[0];
  const moves = upTo(shown?.instance.moves ?? [], cursor).map(({ entry }) => entry);
  const isUsed = ({ id }: ChartShape): number => Number(story.instances.has(id));

  return (
    <div class="charts">
      <nav aria-label="Charts">
        <label title="Show whichever chart each step moves">
          <input type="checkbox" checked={!pinned} onChange={() => pin(pinned ? undefined : chart)} /> Follow the step
        </label>
        {charts
          .toSorted((a, b) => isUsed(b) - isUsed(a))
          .map(({ id }) => {
            const [latest] = standingsOf(replay, id);
            return (
              <button
                key={id}
                data-chart={id}
                aria-current={id === chart}
                class={latest ? '' : 'future'}
                onClick={() => pin(id)}
              >
                <b class="cut">{id}</b>
                <i class={latest?.isRunning ? 'lamp lit' : 'lamp'} />
                <span class="cut">{latest ? leavesOf(latest.move.entry) : 'not started'}</span>
              </button>
            );
          })}
      </nav>
      <section>
        <div class="heading">
          <h2>{chart}</h2>
          <span class="cut" title={shape?.about}>
            {shape?.about.replaceAll('`', '')}
          </span>
          <button aria-pressed={isZoomed} onClick={() => setZoomed(!isZoomed)}>
            Full size
          </button>
        </div>
        <div class="chips">
          {standings
            .toSorted((a, b) => a.instance.index - b.instance.index)
            .map(({ instance, move: { entry }, isRunning }) => (
              <button aria-pressed={instance === shown?.instance} onClick={() => (pin(chart), setPicked(instance))}>
                <i class={isRunning ? 'lamp lit' : 'lamp'} /> <b>{story.labelOf(entry)}</b> {leavesOf(entry)}
              </button>
            ))}
          {!shown && <span class="hint">It has not started at this step.</span>}
        </div>
        {shape ? (
          <Canvas chart={shape} {...{ layouter, moves, isZoomed }} />
        ) : (
          <p class="empty">This chart is from another release of ues.</p>
        )}
        <p class="legend">
          <span>
            <i class="key active" /> active
          </span>
          <span>
            <i class="key visited" /> passed through
          </span>
          <span>
            <i class="key region" /> parallel region
          </span>
          <span>event [guard]</span>
          <span class="cut">
            {shape?.file}
            {shown && `, run by the ${shown.move.entry.actor}`}
          </span>
        </p>
      </section>
    </div>
  );
}
