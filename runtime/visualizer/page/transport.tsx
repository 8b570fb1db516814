import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { SCOPES, type Replay, type Scope } from './replay.ts';
import { placeAt, type Step } from './steps.ts';
import { useKeys } from './use-keys.ts';
import { clock, sentenceOf } from './words.ts';

interface Props {
  replay: Replay;
  stops: Step[];
  scope: Scope;
  setScope: (scope: Scope) => void;
  isLive: boolean;
  follow: () => void;
}

const PLAY_STEP_MS = 500;
const LEAP = 10;

/** Moves the cursor: by buttons, keys and a slider. */
export function Transport({ replay, stops, scope, setScope, isLive, follow }: Props): JSX.Element {
  const { story, cursor, isFollowing, seek } = replay;
  const [isPlaying, setPlaying] = useState(false);
  const place = placeAt(stops, cursor);
  const isAtEnd = place >= stops.length - 1;
  const goTo = (wanted: number): void => seek(stops[Math.max(0, Math.min(wanted, stops.length - 1))]?.index ?? cursor);
  // Between two stops, the one behind is one step back.
  const back = (by: number): void => goTo(place - by + Number(stops[place]?.index !== cursor));
  const forward = (by: number): void => (isAtEnd ? follow() : goTo(place + by));
  const play = (): void => {
    if (!isPlaying && isAtEnd) goTo(0);
    setPlaying(!isPlaying);
  };
  useEffect(() => {
    if (!isPlaying) return undefined;
    if (isAtEnd) return setPlaying(false);
    const timer = setTimeout(() => forward(1), PLAY_STEP_MS);
    return () => clearTimeout(timer);
  }, [isPlaying, cursor, isAtEnd]);
  useKeys({
    Home: () => goTo(0),
    PageUp: () => back(LEAP),
    ArrowLeft: () => back(1),
    ' ': play,
    ArrowRight: () => forward(1),
    PageDown: () => forward(LEAP),
    End: follow,
  });

  const step = (isFollowing && stops[place]) || story.steps[cursor];
  const sentence = step && sentenceOf(step, story);
  return (
    <section class="transport" aria-label="Replay">
      <div class="controls">
        <button title="Home" onClick={() => goTo(0)}>
          Start
        </button>
        <button title="Left arrow" onClick={() => back(1)}>
          Back
        </button>
        <button title="Space" class="play" onClick={play}>
          {isPlaying ? 'Pause' : 'Play'}
        </button>
        <button title="Right arrow" onClick={() => forward(1)}>
          Next
        </button>
        <button title="End" aria-pressed={isFollowing} onClick={follow}>
          {isLive ? 'Live' : 'End'}
        </button>
        <input
          type="range"
          aria-label="Step"
          min={1}
          max={Math.max(1, stops.length)}
          value={place + 1}
          onInput={({ currentTarget }) => goTo(currentTarget.valueAsNumber - 1)}
        />
        <span class="position">
          step {place + 1} of {stops.length}
        </span>
        <select
          aria-label="Step through"
          value={scope}
          onChange={({ currentTarget }) => {
            setScope(currentTarget.value as Scope);
            currentTarget.blur();
          }}
        >
          {Object.keys(SCOPES).map((name) => (
            <option value={name}>{name}</option>
          ))}
        </select>
      </div>
      <p class="now">
        <time>{clock(step?.atMs ?? 0)}</time>
        <span class={`cut ${sentence?.tone}`} title={sentence?.text}>
          <b>{sentence?.subject}</b> {sentence?.text}
        </span>
        <span class="hint">← → step · space plays · 1–5 views</span>
      </p>
    </section>
  );
}
