import type { JSX } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { duration } from '../../../machines/policy/wording.ts';
import type { Replay } from './replay.ts';
import { Rows } from './rows.tsx';
import { GROUPS, type Span } from './spans.ts';
import { lastAt } from './steps.ts';
import type { Story } from './story.ts';
import { elapsed } from './words.ts';

const MOST_TICKS = 7;
const REDRAW_MS = 500;

function ticksOf(fromMs: number, toMs: number): number[] {
  const rough = (toMs - fromMs) / MOST_TICKS;
  const gap =
    [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(rough))).find((one) => one >= rough) ?? rough;
  const first = Math.ceil(fromMs / gap);
  return Array.from({ length: Math.floor((toMs - gap / 2) / gap) - first + 1 }, (_, at) => (first + at) * gap);
}

/** A test that hangs writes nothing to the journal, yet its bar must grow. */
function usePresentMs({ headers: [header] }: Story, isRunning: boolean): number {
  const [now, setNow] = useState(Date.now());
  useEffect(() => {
    const timer = isRunning ? setInterval(() => setNow(Date.now()), REDRAW_MS) : undefined;
    return () => clearInterval(timer);
  }, [isRunning]);
  return isRunning && header ? now - header.startedAt : 0;
}

/** A waterfall. What lies after the cursor is faint. */
export function TimelineView({ replay, isLive }: { replay: Replay; isLive: boolean }): JSX.Element {
  const { story, cursor, seek } = replay;
  const [isNarrowed, setNarrowed] = useState(false);
  const { all } = story.spans;
  const presentMs = usePresentMs(story, isLive && all.some(({ group, end }) => !end && group !== 'Leases'));
  const [nowMs, lastMs] = [story.steps[cursor]?.atMs ?? 0, Math.max(story.steps.at(-1)?.atMs ?? 0, presentMs)];
  const within = isNarrowed
    ? lastAt(
        all.filter(({ group }) => group === 'Verifications'),
        cursor,
      )
    : undefined;
  const fromMs = within?.startMs ?? story.steps[0]?.atMs ?? 0;
  const toMs = Math.max(within?.end?.atMs ?? lastMs, fromMs + MOST_TICKS);
  const items = useMemo(() => {
    const seen = all.filter(({ startMs, end }) => startMs <= toMs && (end?.atMs ?? Infinity) >= fromMs);
    return GROUPS.flatMap((name) => {
      const spans = seen.filter(({ group }) => group === name);
      return spans.length > 0 ? [name, ...spans] : [];
    });
  }, [story, all.length, fromMs, toMs]);

  const share = (ms: number): number => Math.max(0, Math.min(100, (100 * (ms - fromMs)) / (toMs - fromMs)));
  const bar = (kind: string, startMs: number, endMs: number): JSX.Element | false =>
    endMs >= startMs && (
      <i class={`bar ${kind}`} style={{ left: `${share(startMs)}%`, width: `${share(endMs) - share(startMs)}%` }} />
    );

  const row = (item: Span | string): JSX.Element => {
    if (typeof item === 'string')
      return (
        <div class="span">
          <h3>{item}</h3>
          <span class="track" />
        </div>
      );
    const { label, index, startMs, end } = item;
    const endMs = end?.atMs ?? lastMs;
    const heldMs = Math.min(item.grantedMs ?? startMs, endMs);
    const wait = heldMs - startMs >= 1 ? `waited ${duration(heldMs - startMs)}` : '';
    const outcome = end ? end.outcome || wait : item.grantedMs === Infinity ? 'waiting' : 'running';
    return (
      <button class={`span ${startMs > nowMs ? 'future' : ''}`} title={`${label} ${wait}`} onClick={() => seek(index)}>
        <span class="cut">{label}</span>
        <span class="track">
          {wait && bar('waiting', startMs, heldMs)}
          {item.grantedMs !== Infinity && bar(end?.tone ?? 'plain', heldMs, endMs)}
        </span>
        <span class="figure">{elapsed(endMs - heldMs)}</span>
        <span class={`cut ${end?.tone ?? ''}`}>{outcome}</span>
      </button>
    );
  };

  return (
    <section class="view" style={{ '--now': `${share(nowMs)}%` }}>
      <div class="heading">
        <h2>Timeline</h2>
        <span class="cut">The line is this step. A hatched bar is a wait for a lease.</span>
        <button aria-pressed={isNarrowed} onClick={() => setNarrowed(!isNarrowed)}>
          This verification only
        </button>
      </div>
      <div class="span columns">
        <span />
        <span class="axis">
          {ticksOf(fromMs, toMs).map((ms) => (
            <span style={{ left: `${share(ms)}%` }}>{Number((ms / 1000).toFixed(3))} s</span>
          ))}
        </span>
        <span class="figure">took</span>
        <span>outcome</span>
      </div>
      {items.length > 0 ? (
        <Rows items={items} height={24} focus={0} row={row} />
      ) : (
        <p class="empty">Nothing has run.</p>
      )}
    </section>
  );
}
