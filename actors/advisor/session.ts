import { fromPromise, waitFor, type Actor } from 'xstate';
import type { RotationCause } from '../../machines/contracts/advisor.ts';
import type { Answer, Observation, Setback } from '../../machines/contracts/provider.ts';
import { conversationMachine, type Delivery } from '../../machines/conversation.ts';
import { ROTATION } from '../../machines/policy/advisor/bounds.ts';
import type { Wanted } from '../../machines/policy/advisor/evidence.ts';
import type { Held, Packet } from '../../machines/policy/advisor/packet.ts';
import { capsuleOf, estimatedTokens, rotationCause, type Exchange } from '../../machines/policy/advisor/rotation.ts';
import type { Row } from '../../machines/policy/advisor/rows.ts';
import { onAbort } from '../shared/abort.ts';
import { createChart } from '../shared/chart.ts';
import type { Trace } from '../shared/trace.ts';
import type { Conversation, Provider } from './providers/provider.ts';

/** `text` is the packet and then the evidence, as they leave. */
export interface Message extends Packet {
  packetChars: number;
}

/** A message whose words depend on the conversation that it goes to. */
export interface Letter {
  write(held: Held, capsule: Row[]): Message;
  /** Called as it is handed to the provider. Returns what reads the reply, and says if it is of use. */
  posted(message: Message, conversation: string, rotation?: RotationCause): (reply: Answer | Setback) => Observation;
}

/** What the pool keeps for one run, or for the user's questions. It gives the conversation's chart its effects. */
export class Session {
  /** The evidence that the latest reply asked for, and that no message has answered. */
  wanted: Wanted[] = [];
  readonly #chart: Actor<typeof conversationMachine>;
  #earlier: Exchange[] = [];
  #conversation: Conversation | undefined;
  #held: Held = {};
  #letter: Letter | undefined;

  constructor(provider: Provider, trace: Trace) {
    const machine = conversationMachine.provide({
      actors: {
        open: fromPromise(async ({ signal }) => {
          const opened = await provider.open(signal);
          if (opened.state !== 'ready') return opened;
          if (signal.aborted) await opened.conversation.close();
          signal.throwIfAborted();
          this.#conversation = opened.conversation;
          return { state: 'ready', id: opened.conversation.id };
        }),
        checkHealth: fromPromise(({ signal }) => this.#current().health(signal)),
        send: fromPromise(({ input, signal }) => this.#post(input.rotation, signal)),
        close: fromPromise(async () => {
          const conversation = this.#conversation;
          [this.#conversation, this.#held] = [undefined, {}];
          await conversation?.close().catch(() => undefined);
        }),
      },
    });
    this.#chart = createChart(trace, machine).start();
  }

  get isOpen(): boolean {
    return this.#chart.getSnapshot().matches('open');
  }

  /** The latest subject that was advised on, other than this one. A question such as "why?" takes its meaning from it. */
  subjectBefore(subject: string): string | undefined {
    return this.#earlier.findLast((exchange) => exchange.subject !== subject)?.subject;
  }

  remember(exchange: Exchange): void {
    this.#earlier = [...this.#earlier, exchange].slice(-ROTATION.rememberedTurns);
  }

  /** What `send` would hand to the provider now. */
  rehearse(letter: Letter, windowTokens: number): Message {
    const { wear, rotation } = this.#chart.getSnapshot().context;
    const next = this.#write(letter, this.#held, rotation);
    const cause = this.isOpen && rotationCause(wear, next.text.length, windowTokens);
    return cause ? this.#write(letter, {}, cause) : next;
  }

  async send(letter: Letter, windowTokens: number, signal: AbortSignal): Promise<Observation> {
    this.#letter = letter;
    this.#chart.send({ type: 'SEND', chars: letter.write(this.#held, []).text.length, windowTokens });
    using _withdrawal = onAbort(signal, () => this.#chart.send({ type: 'WITHDRAW' }));
    const { context } = await waitFor(this.#chart, (state) => !state.context.isAsked);
    return context.outcome ?? { state: 'unknown', cause: 'The message was withdrawn.' };
  }

  /** Closes the conversation. A later message opens another. */
  async evict(): Promise<void> {
    await waitFor(this.#chart, (state) => state.hasTag('resting'));
    this.#chart.send({ type: 'EVICT' });
    await waitFor(this.#chart, (state) => state.hasTag('resting'));
  }

  #current(): Conversation {
    if (!this.#conversation) throw new Error('No conversation is open.');
    return this.#conversation;
  }

  #write(letter: Letter, held: Held, rotation: RotationCause | undefined): Message {
    return letter.write(held, rotation ? capsuleOf(this.#earlier) : []);
  }

  async #post(rotation: RotationCause | undefined, signal: AbortSignal): Promise<Delivery> {
    const [letter, conversation] = [this.#letter, this.#current()];
    if (!letter) throw new Error('There is no message to send.');
    const message = this.#write(letter, this.#held, rotation);
    const read = letter.posted(message, conversation.id, rotation);
    const reply = await conversation.ask(message.text, signal);
    signal.throwIfAborted();
    if (reply.state !== 'ready') return read(reply);
    this.#held = message.held;
    const { wear } = this.#chart.getSnapshot().context;
    const prompt = reply.usage.promptTokens.value ?? wear.tokens + estimatedTokens(message.text.length);
    // The completion's count includes thinking, which no conversation keeps.
    const tokens = prompt + estimatedTokens(reply.text.length);
    return { ...read(reply), growth: { chars: message.text.length + reply.text.length, tokens } };
  }
}
