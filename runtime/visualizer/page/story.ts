import type { EntryOf, JournalEntry, JournalHeader } from '../../../machines/contracts/journal.ts';
import { endsChartsOf, ID_CHARS } from '../../../machines/policy/telemetry/journal.ts';
import { Spans } from './spans.ts';
import { entryFor, type Step, type StepOf } from './steps.ts';

/** One running chart. */
export interface Instance {
  index: number;
  moves: StepOf<'transition'>[];
  /** The step at which it finished, or its thread did. */
  endedAt?: number;
}

export interface Verification {
  index: number;
  number: number;
  steps: StepOf<'progress' | 'why'>[];
  /** The reply to its caller. */
  reply?: EntryOf<'message'>;
}

/** A journal, indexed so that what held at any step is found without a walk from the start. */
export class Story {
  readonly steps: Step[] = [];
  readonly moves: StepOf<'transition'>[] = [];
  /** Each call, and the replies that came much later. */
  readonly messages: StepOf<'waiting' | 'message'>[] = [];
  /** By chart. */
  readonly instances = new Map<string, Instance[]>();
  readonly verifications = new Map<string, Verification>();
  readonly runs = new Map<string, StepOf<'budget' | 'pack' | 'turn' | 'consultation'>[]>();
  readonly spans = new Spans();
  /** Of its first part, and of its last. */
  headers: JournalHeader[] = [];
  readonly #running = new Map<string, Instance>();
  readonly #waiting = new Map<number, Step>();

  add(entries: JournalEntry[]): void {
    const announced = new Set(entries.flatMap((entry) => (entry.type === 'waiting' ? entry.id : [])));
    const isBrief = (entry: JournalEntry): entry is EntryOf<'message'> =>
      entry.type === 'message' && !announced.has(entry.id) && !this.#waiting.has(entry.id);
    // A brief call is one step, at the time that it was sent.
    const timed = entries.map((entry) => ({ entry, atMs: entry.atMs - (isBrief(entry) ? entry.durationMs : 0) }));
    for (const { entry, atMs } of timed.sort((a, b) => a.atMs - b.atMs)) {
      if (entry.type === 'opened') this.headers = [this.headers[0] ?? entry, entry];
      if (this.#isRepeat(entry)) continue;
      const step: Step = { index: this.steps.length, atMs: Math.max(atMs, this.steps.at(-1)?.atMs ?? 0), entry };
      this.steps.push(step);
      this.#file(step);
      this.spans.add(step, this);
    }
  }

  /** What an instance is about, with a number in place of an id. */
  labelOf({ chart, label }: EntryOf<'transition'>): string {
    if (label === undefined) return '';
    if (chart === 'verifier') return `#${this.verifications.get(label.slice(0, ID_CHARS))?.number}`;
    return this.runs.has(label) ? `#${[...this.runs.keys()].indexOf(label) + 1}` : label;
  }

  #isRepeat(entry: JournalEntry): boolean {
    if (entry.type === 'opened') return this.steps.length > 0;
    return entry.type === 'transition' && entry.event === 'restated' && this.#running.has(entry.instance);
  }

  #file(step: Step): void {
    const { entry, index } = step;
    if (entry.type === 'transition') this.#moved(step as StepOf<'transition'>);
    else if (entry.type === 'waiting' || entry.type === 'message') {
      this.messages.push(step as StepOf<'waiting' | 'message'>);
      if (entry.type === 'waiting') return void this.#waiting.set(entry.id, step);
      (this.#waiting.get(entry.id) ?? step).answer = { index, entry };
      this.#waiting.delete(entry.id);
      if (entry.to === 'verifier' && entry.method === 'verify')
        this.#verification(String(entry.summary.id), index).reply = entry;
    } else if (entry.type === 'progress' || entry.type === 'why') {
      const { verification } = entry.type === 'why' ? entry : entry.progress;
      this.#verification(verification, index).steps.push(step as StepOf<'progress' | 'why'>);
    } else if ('run' in entry) entryFor(this.runs, entry.run, () => []).push(step as StepOf<'budget'>);
  }

  #verification(id: string, index: number): Verification {
    const create = (): Verification => ({ index, number: this.verifications.size + 1, steps: [] });
    return entryFor(this.verifications, id.slice(0, ID_CHARS), create);
  }

  #moved(step: StepOf<'transition'>): void {
    const { entry, index } = step;
    if (entry.chart === 'verifier') this.#verification(entry.label ?? '', index);
    if (entry.chart === 'run') entryFor(this.runs, entry.label ?? '', () => []);
    const moved = entryFor(this.#running, entry.instance, () => {
      const instance: Instance = { index, moves: [] };
      entryFor(this.instances, entry.chart, () => []).push(instance);
      return instance;
    });
    moved.moves.push(step);
    this.moves.push(step);
    for (const [id, instance] of this.#running) {
      const isOver =
        instance === moved ? entry.status !== 'active' : endsChartsOf(entry, instance.moves[0]?.entry.actor ?? '');
      if (!isOver) continue;
      instance.endedAt = index;
      this.#running.delete(id);
    }
  }
}
