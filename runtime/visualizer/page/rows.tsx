import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useSize } from './use-size.ts';

interface Props<Item> {
  items: readonly Item[];
  /** In pixels. */
  height: number;
  /** The place of a row to keep in view. */
  focus: number;
  row: (item: Item, place: number) => JSX.Element;
}

const SPARE_ROWS = 4;

/** A list of any length, of which only the rows in view exist. */
export function Rows<Item>({ items, height, focus, row }: Props<Item>): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const size = useSize(element);
  useLayoutEffect(() => {
    const list = element.current;
    if (!list || size.height === 0) return;
    const offset = focus * height - list.scrollTop;
    if (offset < 0 || offset > size.height - 2 * height) list.scrollTop = focus * height - size.height / 2;
    setTop(list.scrollTop);
  }, [focus, size.height]);

  const first = Math.max(0, Math.floor(top / height) - SPARE_ROWS);
  const shown = items.slice(first, first + Math.ceil(size.height / height) + 2 * SPARE_ROWS);
  return (
    <div class="rows" ref={element} onScroll={({ currentTarget }) => setTop(currentTarget.scrollTop)}>
      <div style={{ height: `${items.length * height}px` }}>
        {shown.map((item, at) => (
          <div class="row" key={first + at} style={{ top: `${(first + at) * height}px`, height: `${height}px` }}>
            {row(item, first + at)}
          </div>
        ))}
      </div>
    </div>
  );
}

/** How a row stands to the cursor. */
export function tenseOf(index: number, current: number | undefined): string {
  return index === current ? 'current' : index > (current ?? -1) ? 'future' : 'past';
}
