import type { LRUCache } from 'lru-cache';
import { fromPromise, toPromise, type Actor } from 'xstate';
import { consultationMachine, type Release } from '../../machines/consultation.ts';
import type { Advice, AdvisorTurn, Consultation, ConsultRequest, Spent } from '../../machines/contracts/advisor.ts';
import type { contextService } from '../../machines/contracts/context.ts';
import type { Answer, Observation, Setback } from '../../machines/contracts/provider.ts';
import type { Client } from '../../machines/contracts/service.ts';
import { isEmpty, namesIn } from '../../machines/policy/advisor/advice.ts';
import { kindOfTurn, type EvidenceAmount } from '../../machines/policy/advisor/decide.ts';
import { wantedBy, type Dossier } from '../../machines/policy/advisor/evidence.ts';
import { consultationOf, outcomeOf, type Outcome } from '../../machines/policy/advisor/outcome.ts';
import { isInjection, parseReply, screen } from '../../machines/policy/advisor/reply.ts';
import { tokensOf } from '../../machines/policy/advisor/rotation.ts';
import { onAbort } from '../shared/abort.ts';
import type { Settings } from '../shared/actor.ts';
import { createChart } from '../shared/chart.ts';
import { takeLease, type Governor, type HeldLease } from '../shared/lease.ts';
import type { Redactor } from '../shared/redactor.ts';
import { CaseFile } from './case-file.ts';
import { ungroundedIn } from './grounding.ts';
import type { Lane } from './lane.ts';
import type { Learner } from './learner.ts';
import type { Pool } from './pool.ts';
import type { Letter, Session } from './session.ts';

/** What all consultations share. */
export interface Office {
  settings: Settings;
  redactor: Redactor;
  lane: Lane;
  pool: Pool;
  learner: Learner;
  cache: LRUCache<string, Advice>;
  governor: Governor;
  context: Client<typeof contextService>;
}

const NO_EVIDENCE: Dossier = { text: '', answers: [], requests: 0, chars: 0 };

/** Gives one consultation's chart its effects. */
export class Consult {
  readonly #office: Office;
  readonly #request: ConsultRequest;
  readonly #chart: Actor<typeof consultationMachine>;
  readonly #turns: AdvisorTurn[] = [];
  readonly #startMs = performance.now();
  #writer: Promise<Disposable> | undefined;
  #lease: Promise<HeldLease> | undefined;
  #gathered: { file: CaseFile; key: string } | undefined;
  #dossier = NO_EVIDENCE;
  #advice: Advice | undefined;

  constructor(office: Office, request: ConsultRequest) {
    const { allowance, spent, deadlineMs } = request;
    this.#office = office;
    this.#request = request;
    const machine = consultationMachine.provide({
      actors: {
        claim: fromPromise(({ signal }) => this.#claim(signal)),
        gather: fromPromise(async ({ signal }) => {
          const { file, key } = await this.#gather(signal);
          this.#advice = office.cache.get(key);
          return { now: file.now, isCached: this.#advice !== undefined };
        }),
        collect: fromPromise(({ input, signal }) => this.#collect(input, signal)),
        exchange: fromPromise(({ signal }) => {
          const send = (call: AbortSignal): Promise<Observation> =>
            this.#session.send(this.#letter(), office.lane.window.value, call);
          return office.lane.ask(send, allowance.mode !== 'auto', signal);
        }),
        ground: fromPromise(async ({ signal }) => {
          if (this.#advice) this.#advice.ungrounded = await ungroundedIn(this.#advice, office.context, signal);
          return { wantsEvidence: this.#session.wanted.length > 0 };
        }),
        release: fromPromise(({ input }) => this.#release(input)),
      },
    });
    this.#chart = createChart(office.settings.trace, machine, { input: { allowance, spent, deadlineMs } });
  }

  async run(signal: AbortSignal): Promise<{ consultation: Consultation; spent: Spent }> {
    const settled = toPromise(this.#chart.start());
    using _cancellation = onAbort(signal, () => this.#chart.send({ type: 'CANCEL' }));
    const { ending, spent } = await settled;
    return { consultation: this.#report(outcomeOf(ending, this.#advice, this.#request.reason)), spent };
  }

  /** The first message, as `run` would write it now. */
  async rehearse(signal: AbortSignal): Promise<Consultation> {
    const { cache, lane } = this.#office;
    if (cache.has((await this.#gather(signal)).key))
      return this.#report({ outcome: 'dry-run', reason: 'its answer is cached, so nothing would be sent' });
    const { text } = this.#session.rehearse(this.#letter(), lane.window.value);
    return this.#report({ outcome: 'dry-run', reason: this.#request.reason, text });
  }

  get #session(): Session {
    return this.#office.pool.session(this.#request.session);
  }

  get #case(): { file: CaseFile; key: string } {
    if (!this.#gathered) throw new Error('Nothing has been gathered.');
    return this.#gathered;
  }

  async #claim(signal: AbortSignal): Promise<void> {
    await (this.#writer = this.#office.pool.claim(this.#request.session, signal));
    await (this.#lease = takeLease(this.#office.governor, { class: 'MODEL_CHILD', width: 1 }, signal));
  }

  async #gather(signal: AbortSignal): Promise<{ file: CaseFile; key: string }> {
    const { settings, redactor, lane } = this.#office;
    const { name, address, model } = lane.provider;
    const file = await CaseFile.open(settings, redactor, this.#request, signal);
    const key = file.cacheKey([name, address, model, this.#session.subjectBefore(file.subject)]);
    return (this.#gathered = { file, key });
  }

  async #collect(room: EvidenceAmount, signal: AbortSignal): Promise<EvidenceAmount> {
    this.#dossier = await this.#case.file.collect(this.#session.wanted, room, this.#office.lane.window.value, signal);
    return { requests: this.#dossier.requests, chars: this.#dossier.chars };
  }

  #letter(): Letter {
    return {
      write: (held, capsule) =>
        this.#case.file.write(held, capsule, this.#dossier.text, this.#office.lane.window.value),
      posted: ({ text, held: _held, ...packet }, conversation, rotation) => {
        const { spent, allowance } = this.#chart.getSnapshot().context;
        const turn: AdvisorTurn = {
          kind: kindOfTurn(allowance, spent),
          conversation,
          rotation,
          ...packet,
          evidence: this.#dossier.answers,
          tokens: tokensOf(text.length),
          state: 'unknown',
        };
        this.#turns.push(turn);
        this.#chart.send({ type: 'SENT' });
        return (reply) => {
          const observation = this.#read(reply);
          turn.state = observation.state;
          if (reply.state === 'ready') turn.tokens = tokensOf(text.length, reply);
          return observation;
        };
      },
    };
  }

  #read(answer: Answer | Setback): Observation {
    if (answer.state !== 'ready') return answer;
    const parsed = parseReply(answer.text);
    if ('problem' in parsed) return { state: 'degraded', cause: `The reply broke its contract: ${parsed.problem}.` };
    const reply = this.#office.redactor.redactValue(parsed);
    const advice = screen(reply);
    if (!this.#advice || !isEmpty(advice)) this.#advice = advice;
    this.#session.wanted = wantedBy(isInjection(reply) ? [] : (reply.evidenceRequests ?? []));
    this.#session.remember({ subject: this.#case.file.subject, role: this.#request.allowance.role, advice });
    return { state: 'ready', cause: 'It answered.' };
  }

  async #release({ ending, blamesProvider }: Release): Promise<void> {
    // XState may start this effect before it has stopped the last one.
    await Promise.resolve();
    using writer = await this.#writer?.catch(() => undefined);
    await using _lease = await this.#lease?.catch(() => undefined);
    const { lane, cache, learner } = this.#office;
    const { session, allowance, brief } = this.#request;
    const advice = this.#advice;
    if (!writer) return;
    // The consent that a question gives ends with it.
    if (allowance.mode === 'question') this.#session.wanted = [];
    if (blamesProvider && 'observation' in ending) lane.observe(ending.observation);
    if (!advice || isEmpty(advice) || ending.type === 'cached' || ending.type === 'cancelled') return;
    if (!('observation' in ending)) cache.set(this.#case.key, advice);
    if (allowance.mode === 'question') return;
    const named = namesIn(advice).paths.filter((file) => !advice.ungrounded?.includes(file));
    learner.hold(session, {
      named,
      contents: this.#case.file.contents,
      failuresBefore: brief.verification?.failures.length,
    });
  }

  #report(outcome: Outcome): Consultation {
    const reason = this.#office.redactor.redact(outcome.reason);
    const durationMs = Math.round(performance.now() - this.#startMs);
    return consultationOf({ ...outcome, reason, turns: this.#turns, durationMs }, this.#request.allowance);
  }
}
