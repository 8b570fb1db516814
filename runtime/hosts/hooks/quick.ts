// Built as hook.cjs, without zod or xstate. It answers the events that need nothing done, and never refuses or blocks.
import { readFileSync, writeSync } from 'node:fs';
import { ECONOMY } from '../../../machines/policy/economy/bounds.ts';
import { checkoutAround, isDisabled } from '../../session/checkout.ts';
import { nudgeOf } from '../../session/nudge.ts';
import type { Hook } from './adapter.ts';
import { adapterOf, parsePayload } from './adapters.ts';

async function needsNothing(hook: Hook): Promise<boolean> {
  const { id, cwd, folders, event } = hook;
  if (event.type === 'prompt') return false;
  const stored = (): Promise<typeof import('./quick-session.ts')> => import('./quick-session.ts');
  if (event.type === 'stop') return await (await stored()).stopsUnchanged(hook);
  if (event.type === 'beforeTool') {
    const { guard } = await import('../../session/guard.ts');
    if (guard(event.call, { checkout: checkoutAround(cwd), cwd, env: process.env, folders })) return false;
    if (event.call.kind !== 'read') (await import('../../session/traces.ts')).leaveTrace(id, event.call, cwd);
  } else if ((event.output?.length ?? 0) >= ECONOMY.auto.leastChars) return false;
  else if (hook.context === 'deliver' && (await stored()).hasDeferred(hook)) return false;
  const nudge = nudgeOf(id, event.type, event.call);
  return !nudge || (await (await stored()).passesOn(hook, nudge));
}

/** Calls `handOver` for whatever it cannot settle, errors included. Standard input is then the last argument. */
export async function answerQuickly(handOver: () => void): Promise<void> {
  const [host = '', ...more] = process.argv.slice(3);
  const adapter = adapterOf(host);
  if (!adapter || more.length > 0) return handOver();
  try {
    // It is read in any case: a host may take a closed pipe for a failure.
    const input = readFileSync(0, 'utf8');
    if (isDisabled()) return;
    process.argv.push('--', input);
    const payload = parsePayload(input);
    const hook = adapter.read(payload, process.env);
    if (!hook || (await needsNothing(hook))) {
      const output = hook && adapter.write({}, payload);
      if (output) writeSync(1, JSON.stringify(output));
      return;
    }
  } catch {
    // The whole command meets the same error, and tells of it.
  }
  handOver();
}
