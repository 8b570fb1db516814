import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Progress } from '../../../machines/contracts/observer.ts';
import type { Failure } from '../../../machines/contracts/verdict.ts';
import { duration, failureHeading, place } from '../../../machines/policy/wording.ts';
import { Filter } from './filter.tsx';
import type { Replay } from './replay.ts';
import { entryFor, placeAt, upTo, type StepOf } from './steps.ts';
import type { Verification } from './story.ts';
import { progressSentence, toneOf } from './words.ts';

interface TestRow {
  name: string;
  gate: string;
  because: string[];
  outcome: string;
  durationMs?: number;
}

const SHOWN = { tests: 200, failures: 20, remarks: 20, verifications: 8 };
const ORDER = ['failed', 'incomplete', 'running', 'passed'];

function testsOf(steps: StepOf<'progress' | 'why'>[]): TestRow[] {
  const rows = new Map<string, TestRow>();
  for (const { entry } of steps) {
    const fact = entry.type === 'why' ? entry : entry.progress;
    if (!('name' in fact)) continue;
    const row = entryFor(rows, fact.name, (): TestRow => ({
      name: fact.name,
      gate: '',
      because: [],
      outcome: 'running',
    }));
    if (fact.type === 'why') Object.assign(row, { gate: fact.gate, because: fact.because });
    else if (fact.type === 'finished') Object.assign(row, { outcome: fact.outcome, durationMs: fact.durationMs });
    else row.outcome = 'running';
  }
  return [...rows.values()].sort((a, b) => ORDER.indexOf(a.outcome) - ORDER.indexOf(b.outcome));
}

function progressOf(steps: StepOf<'progress' | 'why'>[]): Progress[] {
  return steps.flatMap(({ entry }) => (entry.type === 'progress' ? entry.progress : []));
}

function endingOf({ steps, reply }: Verification): string {
  const settled = progressOf(steps.slice(-SHOWN.remarks)).findLast((progress) => progress.type === 'settled');
  return settled?.verdict ?? (!reply ? 'running' : reply.outcome === 'ok' ? 'handed to workers' : reply.outcome);
}

function FailureCard({ failure }: { failure: Failure }): JSX.Element {
  return (
    <article class="failure">
      <h3 class="bad">{failureHeading(failure)}</h3>
      <pre>{failure.message}</pre>
      <dl>
        {failure.location && (
          <>
            <dt>at</dt>
            <dd>{place(failure.location)}</dd>
          </>
        )}
        <dt>rerun</dt>
        <dd>{failure.rerun}</dd>
        <dt>log</dt>
        <dd>{failure.log}</dd>
      </dl>
    </article>
  );
}

/** The verification that the cursor is in: what ran, why, and what failed. */
export function TestsView({ replay: { story, cursor, seek } }: { replay: Replay }): JSX.Element {
  const [filter, setFilter] = useState('');
  const all = [...story.verifications.values()];
  const at = placeAt(all, cursor);
  const shown = all[at];
  const steps = upTo(shown?.steps ?? [], cursor);
  const tests = testsOf(steps).filter(({ name }) => name.includes(filter));
  const progress = progressOf(steps);
  const settled = progress.find((one) => one.type === 'settled');
  const failures = progress.filter((one) => one.type === 'failure');
  const remarks = progress.filter(({ type }) => ['planned', 'note', 'diagnostic'].includes(type)).map(progressSentence);
  const near = all
    .slice(0, Math.max(SHOWN.verifications, at + 1 + SHOWN.verifications / 2))
    .slice(-SHOWN.verifications);

  return (
    <section class="view">
      <div class="heading">
        <h2>Tests</h2>
        <span class="cut">What each verification ran, and why. A test whose receipt still holds is reused.</span>
        <Filter by="Test file" text={filter} setText={setFilter} />
      </div>
      <div class="chips">
        {near.map((one) => (
          <button aria-pressed={one === shown} onClick={() => seek(one.steps.at(-1)?.index ?? one.index)}>
            <b>#{one.number}</b> <span class={toneOf(endingOf(one))}>{endingOf(one)}</span>
          </button>
        ))}
      </div>
      <div class="sheet">
        {steps.length === 0 && (
          <p class="empty">{shown ? 'It has run nothing' : 'No verification has begun'} at this step.</p>
        )}
        {settled && (
          <p class="verdict">
            <b class={`badge ${toneOf(settled.verdict)}`}>{settled.verdict}</b> {settled.ran} ran and {settled.reused}{' '}
            reused, in {duration(settled.durationMs)} <span class="hint">{shown?.reply?.summary.reasons}</span>
          </p>
        )}
        {remarks.slice(0, SHOWN.remarks).map(({ subject, text, tone }) => (
          <p class={tone}>
            <b>{subject}</b> {text}
          </p>
        ))}
        {tests.length > 0 && (
          <table>
            <thead>
              <tr>
                <th>outcome</th>
                <th>test</th>
                <th>gate</th>
                <th class="figure">took</th>
                <th>why it ran</th>
              </tr>
            </thead>
            <tbody>
              {tests.slice(0, SHOWN.tests).map(({ name, gate, because, outcome, durationMs }) => (
                <tr key={name}>
                  <td class={`word ${toneOf(outcome)}`}>{outcome}</td>
                  <td>{name}</td>
                  <td>{gate}</td>
                  <td class="figure">{durationMs !== undefined && duration(durationMs)}</td>
                  <td>
                    {because.map((reason) => (
                      <div>{reason}</div>
                    ))}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
        {tests.length > SHOWN.tests && <p class="hint">And {tests.length - SHOWN.tests} more. Filter to find one.</p>}
        {failures
          .filter(({ failure }) => (failure.file ?? failure.gate).includes(filter))
          .slice(0, SHOWN.failures)
          .map(({ failure }) => (
            <FailureCard failure={failure} />
          ))}
      </div>
    </section>
  );
}
