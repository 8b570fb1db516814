import type { JSX } from 'preact';
import type { EntryOf } from '../../../machines/contracts/journal.ts';
import type { ArrowShape } from '../chart-shape.ts';
import { LINE_HEIGHT } from './graph.ts';
import type { Drawing } from './layout.ts';
import { toneOf } from './words.ts';

interface Props {
  chart: string;
  drawing: Drawing;
  scale: number;
  /** Those of one instance, up to the cursor. */
  moves: EntryOf<'transition'>[];
}

const keyOf = (ends: string[]): string => ends.join(' ');

function withAncestors(paths: string[]): Set<string> {
  return new Set(
    [...new Set(paths)].flatMap((path) => path.split('.').map((_, at, names) => names.slice(0, at + 1).join('.'))),
  );
}

export function Diagram({ chart, drawing: { width, height, states, dots, arrows }, scale, moves }: Props): JSX.Element {
  const active = withAncestors(moves.at(-1)?.states ?? []);
  const visited = withAncestors(moves.flatMap(({ states: leaves, taken }) => [...leaves, ...taken.flat()]));
  const justTaken = new Set(moves.at(-1)?.taken.map(keyOf));
  const everTaken = new Set(moves.flatMap(({ taken }) => taken.map(keyOf)));
  const useOf = (arrow: ArrowShape | undefined): string => {
    const key = arrow ? keyOf([arrow.source, arrow.target]) : '';
    return justTaken.has(key) ? 'active' : everTaken.has(key) ? 'visited' : 'unused';
  };
  const standingOf = (path: string): string => (active.has(path) ? 'active' : visited.has(path) ? 'visited' : 'unused');
  // What was just taken is drawn last, over the arrows that cross it.
  const ordered = arrows.toSorted((a, b) => Number(useOf(a.arrow) === 'active') - Number(useOf(b.arrow) === 'active'));

  return (
    <svg
      role="img"
      aria-label={`The ${chart} chart`}
      viewBox={`0 0 ${width} ${height}`}
      width={width * scale}
      height={height * scale}
    >
      <defs>
        {['active', 'visited', 'unused'].map((use) => (
          <marker
            id={`head-${use}`}
            class={use}
            viewBox="0 0 8 8"
            refX={8}
            refY={4}
            markerWidth={8}
            markerHeight={8}
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <path d="M0 0 8 4 0 8z" />
          </marker>
        ))}
      </defs>
      {states.map(({ state: { path, name, kind, children }, box, isRegion }) => (
        <g
          data-state={path}
          class={`state ${children.length > 0 ? 'group' : 'leaf'} ${isRegion ? 'region' : ''} ${standingOf(path)} ${kind === 'final' ? toneOf(name) : ''}`}
        >
          <rect {...box} rx={7} />
          {kind === 'final' && (
            <rect x={box.x + 3} y={box.y + 3} width={box.width - 6} height={box.height - 6} rx={4} />
          )}
        </g>
      ))}
      {dots.map(({ x, y, width: size }) => (
        <circle class="dot" cx={x + size / 2} cy={y + size / 2} r={size / 2} />
      ))}
      {ordered.map(({ arrow, points }) => (
        <polyline
          class={`arrow ${useOf(arrow)}`}
          points={points.map(({ x, y }) => `${x},${y}`).join(' ')}
          marker-end={`url(#head-${useOf(arrow)})`}
        />
      ))}
      {states.map(({ state: { path, children }, box, words }) => (
        <g data-words-of={path} class={`words ${children.length > 0 ? 'group' : 'leaf'} ${standingOf(path)}`}>
          {words.map(({ font, text, x, y }) => (
            <text class={font} x={box.x + x} y={box.y + y + LINE_HEIGHT / 2}>
              {text}
            </text>
          ))}
        </g>
      ))}
      {arrows.map(
        ({ arrow, label }) =>
          label && (
            <g class={`label ${useOf(arrow)}`}>
              <rect {...label.box} rx={4} />
              {label.lines.map((line, at) => (
                <text x={label.box.x + label.box.width / 2} y={label.box.y + 1 + (at + 0.5) * LINE_HEIGHT}>
                  {line}
                </text>
              ))}
            </g>
          ),
      )}
    </svg>
  );
}
