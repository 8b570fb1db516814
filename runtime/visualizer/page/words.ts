import type { EntryOf, Summary } from '../../../machines/contracts/journal.ts';
import type { Progress } from '../../../machines/contracts/observer.ts';
import { ID_FIELDS } from '../../../machines/policy/telemetry/journal.ts';
import { count, duration, failureHeading, place } from '../../../machines/policy/wording.ts';
import { eventName } from '../chart-shape.ts';
import type { Step } from './steps.ts';

export type Tone = 'good' | 'bad' | 'doubtful' | 'plain';

/** A step in a few words: whom it is about, and what happened. */
export interface Sentence {
  subject: string;
  text: string;
  tone: Tone;
}

export function toneOf(outcome: string): Tone {
  if (/^(?:pass|passed|proven|advised)$/i.test(outcome)) return 'good';
  if (/^(?:fail|failed|killed)$/i.test(outcome)) return 'bad';
  return /^(?:unverified|incomplete|cancelled|cut short)$/i.test(outcome) ? 'doubtful' : 'plain';
}

export function clock(ms: number): string {
  const seconds = ms / 1000;
  return seconds < 60
    ? `${seconds.toFixed(3)} s`
    : `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, '0')}`;
}

export function elapsed(ms: number): string {
  return ms < 10 && !Number.isInteger(ms) ? `${ms.toFixed(1)} ms` : duration(ms);
}

const nameOf = (path: string): string => path.split('.').at(-1) ?? '';

export const leavesOf = ({ states }: EntryOf<'transition'>): string => states.map(nameOf).join(', ');

export function summaryText(summary: Summary): string {
  return Object.entries(summary)
    .filter(([name]) => !ID_FIELDS.has(name))
    .map(([name, value]) => (value === true ? name : `${name}: ${value}`))
    .join(', ');
}

export function outcomeTone({ outcome }: EntryOf<'message'>): Tone {
  return outcome === 'ok' ? 'plain' : outcome === 'cancelled' ? 'doubtful' : 'bad';
}

const said = (subject: string, text: string, tone: Tone = 'plain'): Sentence => ({ subject, text, tone });

export function progressSentence(progress: Progress): Sentence {
  switch (progress.type) {
    case 'planned':
      return said(`gate ${progress.gate}`, `${progress.toRun} to run, ${progress.reused} reused`);
    case 'started':
      return said(progress.name, 'started');
    case 'finished':
      return said(progress.name, `${progress.outcome} in ${duration(progress.durationMs)}`, toneOf(progress.outcome));
    case 'failure':
      return said('failure', failureHeading(progress.failure), 'bad');
    case 'diagnostic':
      return said('hint', `${place(progress.location)}: ${progress.message}`, 'doubtful');
    case 'note':
      return said('note', progress.text);
    case 'settled':
      return said(
        'verdict',
        `${progress.verdict}: ${progress.ran} ran, ${progress.reused} reused`,
        toneOf(progress.verdict),
      );
  }
}

function moveText(entry: EntryOf<'transition'>): string {
  const { event, taken, status } = entry;
  if (event === 'xstate.init') return `starts in ${leavesOf(entry)}`;
  if (event === 'restated') return `is in ${leavesOf(entry)}`;
  if (taken.length === 0) return status === 'error' ? 'crashed' : 'stopped';
  const way = taken.map(([source, target], at) => {
    const from = source === taken[at - 1]?.[1] ? '' : `${at > 0 ? ', ' : ''}${nameOf(source)}`;
    return `${from} → ${nameOf(target)}`;
  });
  return `${way.join('').trim()} (${eventName(event)})`;
}

export function sentenceOf({ entry }: Step, labeller: { labelOf(entry: EntryOf<'transition'>): string }): Sentence {
  switch (entry.type) {
    case 'opened':
      return said('supervisor', entry.part === 0 ? 'opened' : 'earlier steps are no longer kept');
    case 'closed':
      return said('supervisor', 'closed');
    case 'transition':
      return said(`${entry.chart} ${labeller.labelOf(entry)}`.trim(), moveText(entry), toneOf(leavesOf(entry)));
    case 'waiting':
      return said(`${entry.actor} → ${entry.to}`, `${entry.method}, and waits`);
    case 'message':
      return said(
        `${entry.actor} → ${entry.to}`,
        `${entry.method}: ${entry.outcome} in ${elapsed(entry.durationMs)}`,
        outcomeTone(entry),
      );
    case 'lease':
      return said(`${entry.class} lease`, `${entry.phase}: ${entry.purpose ?? entry.holder}`);
    case 'progress':
      return progressSentence(entry.progress);
    case 'why':
      return said(entry.name, `runs because ${entry.because.join('; ')}`);
    case 'ran':
      return said(entry.name, `ran for ${duration(entry.durationMs)}`);
    case 'unkept':
      return said(entry.name, `left no receipt (${entry.fate})`);
    case 'reuse':
      return said('receipts', `${entry.units} reused, which last took ${duration(entry.totalMs)}`);
    case 'shown':
      return said('observer', `secrets in the progress: ${entry.secrets.value ?? 'not scanned'}`);
    case 'verification':
      return said('run', 'asks for a verification');
    case 'budget':
      return said('budget', `${entry.budget.executionProfile}, ${entry.budget.complexity}`);
    case 'pack':
      return said(
        `${entry.stage} pack`,
        `${entry.chars} of ${entry.contextBudget} characters, from ${count(entry.files.length, 'file')}`,
      );
    case 'turn': {
      const text = `attempt ${entry.attempt} ${entry.hasFailed ? 'failed' : 'ended'} after ${duration(entry.durationMs)}`;
      return said(`${entry.kind} turn`, text, entry.hasFailed ? 'bad' : 'plain');
    }
    case 'consultation': {
      const text = `${entry.role}: ${entry.outcome}${entry.state ? ` (${entry.state})` : ''} in ${duration(entry.durationMs)}`;
      return said('advisor', text, toneOf(entry.outcome));
    }
    case 'usage':
      return said('agent', `tokens of one answer: ${entry.tokens.value ?? 'not reported'}`);
    case 'lookup':
      return said(entry.kind, `${entry.path}${entry.isReused ? ', reused' : ''}`);
    case 'surface': {
      const drift = entry.changed.length > 0 ? `; changed: ${entry.changed.join(', ')}` : '';
      const text = `${entry.shown.length} shown, ${entry.deferred} deferred, ${entry.profile} descriptions${drift}`;
      return said('tools', text, entry.isOverBudget ? 'doubtful' : 'plain');
    }
    case 'compaction':
      return said('output', `${entry.savedChars.value} of ${entry.chars} characters left out`);
    case 'index':
      return said('index', `read ${entry.indexed} of ${count(entry.files, 'file')}`);
  }
}
