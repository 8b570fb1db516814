import { onAbort } from '../../actors/shared/abort.ts';
import type { Delivery } from '../../actors/shared/link.ts';
import type { Trace } from '../../actors/shared/trace.ts';
import { Fault } from '../../machines/contracts/fault.ts';
import { processesService } from '../../machines/contracts/processes.ts';
import type { Message, Send } from '../../machines/contracts/service.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { Child, type ChildHooks } from './child.ts';
import { postTo, type Placement } from './placement.ts';
import { ProcessTable } from './processes.ts';

export interface ChildSpec {
  name: string;
  place: Placement;
  /** Children whose state this one builds on. It restarts when one of them does. */
  restartsWith?: string[];
}

/** Told how a message ended. Must not throw. */
export type Settled = (result: { reply: unknown } | { error: unknown; isAborted: boolean }) => void;

export interface KernelOptions {
  /** They stop in reverse order. */
  children: ChildSpec[];
  /** Services that are answered in this thread, by name. */
  services?: Record<string, Send>;
  /** The script that ends our processes if this one is killed. */
  reaperScript: string;
  /** Stands after the owner's name in the mark of each process, so that a descendant can tell whose it is. */
  label: string;
  /** Sees each message as it is routed. Must not throw. */
  onMessage: (message: Message) => Settled;
  /** For the supervision charts. */
  trace: Trace;
  /** Frees what a dead child held with its siblings. It restarts after this settles. */
  onDeath?: (name: string) => Promise<void>;
}

interface PendingCall {
  from: string;
  until: AbortSignal | undefined;
  /** Set once the message has reached its actor; until then it may wait out a restart. */
  isDelivered: boolean;
  abort(reason: unknown): void;
}

/** Routes messages between supervised actors, and owns the processes that they start. */
export class Kernel {
  readonly #options: KernelOptions;
  readonly #children = new Map<string, Child>();
  readonly #mailboxes = new Map<string, Set<PendingCall>>();
  readonly #processes: ProcessTable;
  readonly #services: Map<string, Send>;
  #closing: Promise<void> | undefined;

  constructor(options: KernelOptions) {
    this.#options = options;
    this.#processes = new ProcessTable(options.reaperScript, options.label);
    this.#services = new Map(Object.entries({ ...options.services, [processesService.name]: this.#processes.receive }));
    for (const name of this.#services.keys()) this.#mailboxes.set(name, new Set());
    for (const { name, place } of options.children) {
      this.#mailboxes.set(name, new Set());
      const hooks: ChildHooks = {
        send: this.sendAs(name),
        ended: (fault) => this.#ended(name, fault),
        reap: async () => {
          await this.#processes.endOwner(name);
          if (!this.#closing) await options.onDeath?.(name).catch(() => undefined);
        },
      };
      this.#children.set(name, new Child(name, place, hooks, options.trace));
    }
  }

  /** `until` ends every call of this line. One listener serves them all: a signal searches its list for each that it adds. */
  sendAs(from: string, until?: AbortSignal): Send {
    onAbort(until, () => this.#abortCalls(until?.reason as Fault, (call) => call.until === until));
    return (message, signal) => this.#route({ ...message, from }, signal, until);
  }

  /** For children that are about to be needed one after another, so that they load side by side. */
  startAhead(names: string[]): void {
    for (const name of names) this.#children.get(name)?.demand();
  }

  isAlive(name: string): boolean {
    return this.#children.get(name)?.isAlive ?? false;
  }

  hasCalls(name: string): boolean {
    return Boolean(this.#mailboxes.get(name)?.size);
  }

  /** For an owner that is not a child: a child's processes end with it. */
  endProcessesOf(owner: string): Promise<void> {
    return this.#processes.endOwner(owner);
  }

  close(): Promise<void> {
    this.#closing ??= Promise.resolve().then(async () => {
      this.#abortCalls(closed(), () => true);
      for (const child of [...this.#children.values()].reverse()) await child.stop();
    });
    return this.#closing;
  }

  async #route(message: Message, signal: AbortSignal | undefined, until: AbortSignal | undefined): Promise<unknown> {
    const { from, to, method, timeoutMs } = message;
    const mailbox = this.#mailboxes.get(to);
    signal?.throwIfAborted();
    until?.throwIfAborted();
    if (this.#closing) throw closed();
    if (!mailbox) throw new Fault('BAD_MESSAGE', `There is no actor named ${to}.`);
    if (mailbox.size >= LIMITS.mailboxSize) {
      throw new Fault('MAILBOX_FULL', `The ${to} already has ${LIMITS.mailboxSize} calls waiting. Try again later.`);
    }

    const child = this.#children.get(to);
    let reject: (reason: unknown) => void;
    let delivery: Delivery | undefined;
    let isAborted = false;
    const abort = (reason: unknown): void => {
      if (isAborted) return;
      isAborted = true;
      reject(reason);
      delivery?.cancel(reason);
    };
    const call: PendingCall = { from, until, abort, isDelivered: false };
    const deadline = setTimeout(() => {
      abort(new Fault('DEADLINE', `${to}.${method} gave no answer in ${timeoutMs} ms.`));
      child?.killIfUnresponsive();
    }, timeoutMs);
    if (message.isBackground) deadline.unref();
    const settled = this.#options.onMessage(message);
    let forwarding: Disposable | undefined;
    try {
      const reply = await new Promise((resolve, fail) => {
        reject = fail;
        mailbox.add(call);
        const service = this.#services.get(to);
        delivery = service ? postTo(service)(message) : child?.post(message, () => (call.isDelivered = true));
        delivery?.reply.then(resolve, fail);
        // Its delivery may have been what ended it.
        if (isAborted) delivery?.cancel();
        forwarding = signal && onAbort(signal, () => abort(signal.reason));
      });
      settled({ reply });
      return reply;
    } catch (error) {
      settled({ error, isAborted });
      throw error;
    } finally {
      forwarding?.[Symbol.dispose]();
      clearTimeout(deadline);
      mailbox.delete(call);
    }
  }

  #ended(name: string, fault: Fault): void {
    this.#abortCalls(fault, (call, to) => call.from === name || (to === name && call.isDelivered));
    for (const { name: dependent, restartsWith } of this.#options.children) {
      if (restartsWith?.includes(name)) this.#children.get(dependent)?.kill(`the ${name} died`);
    }
  }

  #abortCalls(fault: Fault, isLost: (call: PendingCall, to: string) => boolean): void {
    for (const [to, mailbox] of this.#mailboxes) {
      for (const call of mailbox) if (isLost(call, to)) call.abort(fault);
    }
  }
}

function closed(): Fault {
  return new Fault('CLOSED', 'The supervisor is closed.');
}
