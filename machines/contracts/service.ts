import type * as z from 'zod/mini';

export interface Method {
  input: z.ZodMiniType;
  output: z.ZodMiniType;
  timeoutMs: number;
  /** A pending call keeps the process alive, unless this is set. */
  isBackground?: boolean;
}

/** Everything that one actor can be asked. */
export interface Service {
  name: string;
  methods: Record<string, Method>;
}

export interface Message {
  /** Stamped by the kernel, so that a sender cannot speak for another. */
  from: string;
  to: string;
  method: string;
  input: unknown;
  timeoutMs: number;
  isBackground?: boolean | undefined;
}

/** Delivers a message and settles with its reply. Rejects with a `Fault`, or with the signal's reason. */
export type Send = (message: Message, signal?: AbortSignal) => Promise<unknown>;

export type Client<S extends Service> = {
  [M in keyof S['methods']]: (
    input: z.input<S['methods'][M]['input']>,
    signal?: AbortSignal,
  ) => Promise<z.output<S['methods'][M]['output']>>;
};

export interface Call {
  from: string;
  /** Aborts when the caller gives up, dies or runs out of time. */
  signal: AbortSignal;
}

export type Handlers<S extends Service> = {
  [M in keyof S['methods']]: (
    input: z.output<S['methods'][M]['input']>,
    call: Call,
  ) => z.input<S['methods'][M]['output']> | Promise<z.input<S['methods'][M]['output']>>;
};
