import { randomUUID } from 'node:crypto';
import type { Answer, Observation, Setback } from '../../../../machines/contracts/provider.ts';
import { LIMITS } from '../../../../machines/policy/limits.ts';
import { answerOf, CUT_OFF, TOO_LONG } from '../answer.ts';
import { Lifetime, tooSlow } from '../lifetime.ts';
import type { Conversation } from '../provider.ts';
import { watchAnswerStream, type AnswerStream } from './answer-stream.ts';
import { LOST, pause, type ChatTab } from './chat-tab.ts';
import type { Survey } from './survey.ts';

/** A conversation that the site remembers, in a tab of its own. */
export class PageConversation implements Conversation {
  readonly id = randomUUID();
  readonly #tab: ChatTab;
  readonly #span: Lifetime;
  readonly #timeoutMs: number;
  readonly #instructions: string | undefined;
  /** Where the tab was when it was empty, and where it was at its last answer. */
  readonly #entry: string;
  #place: string | undefined;

  constructor(tab: ChatTab, parent: Lifetime, timeoutMs: number, instructions: string | undefined) {
    this.#tab = tab;
    this.#span = new Lifetime(parent);
    this.#timeoutMs = timeoutMs;
    this.#instructions = instructions;
    this.#entry = tab.place;
  }

  async ask(text: string, signal: AbortSignal): Promise<Answer | Setback> {
    const question = this.#instructions && this.#place === undefined ? `${this.#instructions}\n\n${text}` : text;
    let reply: Answer | Setback | undefined;
    try {
      return (reply = await this.#run(signal, this.#timeoutMs, (call) => this.#exchange(question, call)));
    } finally {
      // A late answer to this question would be taken for the answer to the next.
      if (reply?.state === 'ready') this.#place = this.#tab.place;
      else await this.close();
    }
  }

  health(signal: AbortSignal): Promise<Observation> {
    return this.#run(signal, Math.min(this.#timeoutMs, LIMITS.probeMs), async (call) => {
      const seen = await this.#inspect(call);
      return 'state' in seen ? seen : { state: 'ready', cause: 'The page shows the conversation.' };
    });
  }

  async close(): Promise<void> {
    this.#span.end();
    this.#tab.close();
  }

  #run<T extends Answer | Observation>(
    signal: AbortSignal,
    timeoutMs: number,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T | Setback> {
    return this.#span.run(signal, { timeoutMs, late: () => tooSlow(this.#tab.site.name, timeoutMs) }, work);
  }

  /** A site gives a conversation its address at about the first answer. After that, another address is another one. */
  #hasMoved(): boolean {
    return this.#place !== undefined && this.#place !== this.#entry && this.#place !== this.#tab.place;
  }

  async #inspect(signal: AbortSignal, remember = false): Promise<Survey | Setback> {
    const seen = await this.#tab.look(signal, remember);
    if ('state' in seen) return seen;
    if (this.#hasMoved()) return LOST;
    if (!seen.hasComposer) return this.#tab.changed('composer', 'no longer matches');
    if (this.#place === undefined)
      return seen.answer ? this.#tab.changed('newChatUrl', 'shows an earlier conversation') : seen;
    return seen.answer ? seen : LOST;
  }

  async #exchange(question: string, signal: AbortSignal): Promise<Answer | Setback> {
    const { page, site } = this.#tab;
    const before = await this.#inspect(signal, true);
    if ('state' in before) return before;
    await using stream = 'marker' in site.finished ? await watchAnswerStream(page, site.finished) : undefined;
    return (await this.#tab.submit(question, signal)) ?? (await this.#awaitAnswer(before, stream, signal));
  }

  /** The end must be shown by the site's own sign. Only then does still text mean that the page has drawn it all. */
  async #awaitAnswer(before: Survey, stream: AnswerStream | undefined, signal: AbortSignal): Promise<Answer | Setback> {
    const tab = this.#tab;
    let last = { sight: '', sinceMs: 0 };
    for (; ; await pause(signal)) {
      const [progress, nowMs] = [stream?.progress, performance.now()];
      const seen = await tab.look(signal);
      if ('state' in seen) return seen;
      if (this.#hasMoved()) return LOST;
      if (stream?.status && stream.status >= 400) return tab.refused(stream.status);

      const answer = seen.answer?.isNew ? seen.answer : undefined;
      if (answer && answer.text.length > LIMITS.adviceChars) return TOO_LONG;
      const hasEnded = stream
        ? progress === 'finished'
        : answer
          ? answer.isFinished
          : seen.finishedCount > before.finishedCount;
      const sight = JSON.stringify([progress, hasEnded, answer?.text]);
      if (sight !== last.sight) last = { sight, sinceMs: nowMs };
      const stillMs = nowMs - last.sinceMs;

      if (stillMs < LIMITS.pageSettleMs) continue;
      if (progress === 'cut') return CUT_OFF;
      if (hasEnded && answer?.text.trim()) return answerOf(answer.text);
      if (stillMs < tab.patienceMs) continue;
      // The same words again look like the old answer, until it is clear that no others are coming.
      if (hasEnded)
        return seen.answer?.isRedrawn ? answerOf(seen.answer.text) : tab.changed('answer', 'matches no new answer');
      if (progress === 'unsent') return tab.changed('finished', 'matches no request that the page made');
    }
  }
}
