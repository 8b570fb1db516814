import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { EntryOf } from '../../../machines/contracts/journal.ts';
import type { ChartShape } from '../chart-shape.ts';
import { Diagram } from './diagram.tsx';
import type { Drawing, Layouter } from './layout.ts';
import { useSize } from './use-size.ts';

interface Props {
  chart: ChartShape;
  layouter: Layouter;
  moves: EntryOf<'transition'>[];
  isZoomed: boolean;
}

const LARGEST_SCALE = 1.25;

/** Shows the whole chart, in whichever direction lets it be largest. Zoomed, it scrolls to the active state. */
export function Canvas({ chart, layouter, moves, isZoomed }: Props): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  const size = useSize(element);
  const [laid, setLaid] = useState<{ chart: ChartShape; drawings: Drawing[]; problem?: string }>();
  useEffect(() => {
    let isWanted = true;
    void layouter
      .drawingsOf(chart)
      .then(
        (drawings) => ({ drawings }),
        (error: unknown) => ({ drawings: [], problem: String(error) }),
      )
      .then((result) => isWanted && setLaid({ chart, ...result }));
    return () => void (isWanted = false);
  }, [chart]);

  const scaleOf = ({ width, height }: Drawing): number =>
    Math.min(size.width / width, size.height / height, LARGEST_SCALE);
  const { drawings = [], problem = 'Laying out…' } = laid?.chart === chart ? laid : {};
  const [drawing] = drawings.toSorted((a, b) => scaleOf(b) - scaleOf(a));
  useLayoutEffect(() => {
    element.current?.querySelector('.state.leaf.active')?.scrollIntoView({ block: 'center', inline: 'center' });
  }, [drawing, isZoomed, moves.at(-1)]);

  const scale = drawing && Math.max(scaleOf(drawing), Number(isZoomed));
  return (
    <div class={`canvas ${isZoomed ? 'zoomed' : ''}`} ref={element}>
      {drawing && scale ? <Diagram chart={chart.id} {...{ drawing, scale, moves }} /> : <p class="empty">{problem}</p>}
    </div>
  );
}
