import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { Filter } from './filter.tsx';
import type { Replay } from './replay.ts';
import { Rows, tenseOf } from './rows.tsx';
import { placeAt, type StepOf } from './steps.ts';
import { clock, elapsed, outcomeTone, summaryText } from './words.ts';

type MessageStep = StepOf<'waiting' | 'message'>;

/** A sequence diagram: a lifeline for each actor, and time running down. */
export function MessagesView({ replay: { story, cursor, seek } }: { replay: Replay }): JSX.Element {
  const [filter, setFilter] = useState('');
  const { actors, messages } = useMemo(() => {
    const names = new Set<string>();
    for (const { entry } of story.messages) names.add(entry.actor).add(entry.to);
    const matches = ({ entry, answer }: MessageStep): boolean =>
      `${entry.actor} ${entry.to}.${entry.method} ${answer?.entry.outcome ?? ''}`
        .toLowerCase()
        .includes(filter.toLowerCase());
    return { actors: [...names], messages: story.messages.filter(matches) };
  }, [story, story.messages.length, filter]);
  const place = placeAt(messages, cursor);
  const share = (places: number): string => `${(100 * places) / actors.length}%`;

  const row = (step: MessageStep): JSX.Element => {
    const { entry, answer, index } = step;
    const isReply = entry.type === 'message' && !answer;
    const ending =
      entry.type === 'message'
        ? entry
        : answer && (answer.index <= cursor || index > cursor)
          ? answer.entry
          : undefined;
    const [from = 0, to = 0] = (isReply ? [entry.to, entry.actor] : [entry.actor, entry.to]).map((name) =>
      actors.indexOf(name),
    );
    const tone = ending ? outcomeTone(ending) : 'doubtful';
    const summary = summaryText(entry.summary);
    const result = !ending ? 'waiting' : ending.outcome === 'ok' ? elapsed(ending.durationMs) : ending.outcome;
    return (
      <button
        class={`message ${tenseOf(index, messages[place]?.index)}`}
        title={`${entry.actor} → ${entry.to}.${entry.method} ${summary}`}
        onClick={() => seek(index)}
      >
        <time>{clock(step.atMs)}</time>
        <span class="lifelines" style={{ backgroundSize: `${share(1)} 100%` }}>
          <i
            class={`shaft ${to > from ? 'right' : 'left'} ${isReply ? 'reply' : ''} ${tone}`}
            style={{ left: share(Math.min(from, to) + 0.5), width: share(Math.abs(to - from)) }}
          />
        </span>
        <span class="cut">
          {isReply ? `reply to ${entry.method}` : <b>{entry.method}</b>} <span class="hint">{summary}</span>
        </span>
        <span class={`cut figure ${tone}`}>{result}</span>
      </button>
    );
  };

  return (
    <section class="view" style={{ '--actors': actors.length }}>
      <div class="heading">
        <h2>Messages</h2>
        <span class="cut">Calls between actors. A reply that came later has a dashed row of its own.</span>
        <Filter by="Actor or method" text={filter} setText={setFilter} />
      </div>
      <div class="message columns">
        <span />
        <span class="actors">
          {actors.map((name) => (
            <b class="cut">{name}</b>
          ))}
        </span>
        <span>call</span>
        <span class="figure">took</span>
      </div>
      <Rows items={messages} height={24} focus={place} row={row} />
    </section>
  );
}
