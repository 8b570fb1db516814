import type { JSX } from 'preact';
import type { Replay } from './replay.ts';
import { Rows, tenseOf } from './rows.tsx';
import { placeAt, type Step } from './steps.ts';
import { clock, sentenceOf } from './words.ts';

export function StepList({ replay: { story, cursor, seek }, stops }: { replay: Replay; stops: Step[] }): JSX.Element {
  const place = placeAt(stops, cursor);
  const row = (step: Step): JSX.Element => {
    const { subject, text, tone } = sentenceOf(step, story);
    return (
      <button
        class={`step ${tenseOf(step.index, stops[place]?.index)}`}
        title={`${subject}: ${text}`}
        onClick={() => seek(step.index)}
      >
        <b class="cut">{subject}</b>
        <time>{clock(step.atMs)}</time>
        <span class={`cut ${tone}`}>{text}</span>
      </button>
    );
  };
  return (
    <aside aria-label="Steps">
      <Rows items={stops} height={42} focus={place} row={row} />
    </aside>
  );
}
