// They are loaded on first use, so that a plain verdict does not pay for them.
import type { HookOptions, HookReply } from './hooks/answer-hook.ts';
import type { InitOptions, Wiring } from './init/init-host.ts';

/** What `ues hook HOST` prints for one payload. An error of its own is told as UNVERIFIED. */
export async function answerHook(options: HookOptions): Promise<HookReply> {
  return await (await import('./hooks/answer-hook.ts')).answerHook(options);
}

/** Wires a host in the project's settings and tests the wiring, or removes it. */
export async function initHost(options: InitOptions): Promise<Wiring> {
  return await (await import('./init/init-host.ts')).initHost(options);
}
