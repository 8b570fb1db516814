import type { EntryOf } from '../../../machines/contracts/journal.ts';
import { endsChartsOf } from '../../../machines/policy/telemetry/journal.ts';
import type { Step } from './steps.ts';
import { leavesOf, toneOf, type Tone } from './words.ts';

export const GROUPS = ['Agent and advisor', 'Context', 'Verifications', 'Gates', 'Tests', 'Leases'] as const;

/** Something that took time. */
export interface Span {
  index: number;
  group: (typeof GROUPS)[number];
  label: string;
  actor: string;
  startMs: number;
  /** For a lease: when its wait ended. Infinity if it has not. */
  grantedMs?: number;
  end?: { index: number; atMs: number; outcome: string; tone: Tone };
}

interface Labeller {
  labelOf(entry: EntryOf<'transition'>): string;
}

export class Spans {
  readonly all: Span[] = [];
  readonly #open = new Map<string, Span>();

  add(step: Step, labeller: Labeller): void {
    const { entry } = step;
    if (entry.type === 'transition') this.#moved(step, entry, labeller.labelOf(entry));
    else if (entry.type === 'lease') {
      const label = `${entry.class}${entry.width > 1 ? ` ×${entry.width}` : ''} ${entry.purpose ?? entry.holder}`;
      const span =
        this.#open.get(entry.id) ?? this.#begin(entry.id, step, { group: 'Leases', label, grantedMs: Infinity });
      if (entry.phase === 'granted') span.grantedMs = entry.atMs;
      if (entry.phase === 'released') this.#end(entry.id, step, span.grantedMs === Infinity ? 'withdrawn' : '');
    } else if (entry.type === 'progress') {
      const { progress } = entry;
      if (progress.type === 'started')
        this.#begin(`test ${progress.name}`, step, { group: 'Tests', label: progress.name });
      if (progress.type === 'settled') this.#endWhere(step, ({ group }) => group === 'Tests');
      if (progress.type !== 'finished') return;
      if (this.#open.has(`test ${progress.name}`)) this.#end(`test ${progress.name}`, step, progress.outcome);
      else this.#past(step, 'Tests', progress.name, progress.durationMs, progress.outcome);
    } else if (entry.type === 'turn') {
      const label = `${entry.kind} turn, attempt ${entry.attempt}`;
      this.#past(step, 'Agent and advisor', label, entry.durationMs, entry.hasFailed ? 'failed' : '');
    } else if (entry.type === 'consultation')
      this.#past(step, 'Agent and advisor', `advisor: ${entry.role}`, entry.durationMs, entry.outcome);
    else if (entry.type === 'pack') this.#past(step, 'Context', `${entry.stage} pack`, entry.durationMs, '');
    else if (entry.type === 'index') this.#past(step, 'Context', `index, ${entry.indexed} read`, entry.durationMs, '');
  }

  #moved(step: Step, entry: EntryOf<'transition'>, label: string): void {
    if (entry.chart === 'supervision')
      this.#endWhere(step, ({ actor, group }) => group !== 'Tests' && endsChartsOf(entry, actor));
    if (entry.chart !== 'verifier' && entry.chart !== 'gate') return;
    const named: Pick<Span, 'group' | 'label'> =
      entry.chart === 'gate' ? { group: 'Gates', label } : { group: 'Verifications', label: `verification ${label}` };
    if (!this.#open.has(entry.instance)) this.#begin(entry.instance, step, named);
    if (entry.status !== 'active') this.#end(entry.instance, step, leavesOf(entry));
  }

  #begin(key: string, step: Step, facts: Pick<Span, 'group' | 'label'> & Partial<Span>): Span {
    this.#end(key, step, 'cut short');
    const span = { index: step.index, actor: step.entry.actor, startMs: step.entry.atMs, ...facts };
    this.all.push(span);
    this.#open.set(key, span);
    return span;
  }

  #end(key: string, { index, entry: { atMs } }: Step, outcome: string): void {
    const span = this.#open.get(key);
    if (span) span.end = { index, atMs, outcome, tone: toneOf(outcome) };
    this.#open.delete(key);
  }

  #endWhere(step: Step, isOver: (span: Span) => boolean): void {
    for (const [key, span] of this.#open) if (isOver(span)) this.#end(key, step, 'cut short');
  }

  /** One that is told of only at its end. */
  #past(step: Step, group: Span['group'], label: string, durationMs: number, outcome: string): void {
    this.#begin('past', step, { group, label, startMs: Math.max(0, step.entry.atMs - durationMs) });
    this.#end('past', step, outcome);
  }
}
