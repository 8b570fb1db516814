// An empty file for each session and work tree, whose time says when the session last used a tool that can edit there.
// This is in the hooks' small bundle.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { statOf } from '../../actors/shared/paths.ts';
import type { ToolCall } from '../../machines/contracts/session.ts';
import { STATE_FORMAT } from '../../machines/policy/paths.ts';
import { accessesOf } from '../../machines/policy/session/accesses.ts';
import { checkoutAround, recordNameOf, type Checkout } from './checkout.ts';

function prefixOf(checkout: Checkout): string {
  return `${path.join(checkout.state, STATE_FORMAT, recordNameOf(checkout, ''))}.acted.`;
}

function traceOf(checkout: Checkout, session: string): string {
  return prefixOf(checkout) + path.basename(recordNameOf(checkout, session));
}

function nearestFolder(file: string): string {
  return statOf(file)?.isDirectory() || file === path.dirname(file) ? file : nearestFolder(path.dirname(file));
}

const isSince = (file: string, sinceMs: number): boolean => (statOf(file)?.mtimeMs ?? -1) >= sinceMs;

/** Never throws: the gate tells of a state folder that cannot be written. */
export function leaveTrace(session: string, call: ToolCall, cwd: string): void {
  if (call.kind === 'read' || call.kind === 'other') return;
  try {
    const home = checkoutAround(cwd);
    if (!home.isGit) return;
    const written = accessesOf(call, { PWD: call.cwd ?? cwd })
      .filter(({ kind }) => kind !== 'read')
      .map((access) => nearestFolder(path.resolve(cwd, ...access.from, access.path)));
    const checkouts = [home, ...[...new Set(written)].map(checkoutAround)].filter(({ state }) => state === home.state);
    for (const file of new Set(checkouts.map((checkout) => traceOf(checkout, session)))) {
      mkdirSync(path.dirname(file), { recursive: true });
      writeFileSync(file, '');
    }
  } catch {
    // Without a trace, a session answers for every change of its own work tree.
  }
}

export function hasActed(checkout: Checkout, session: string, sinceMs: number): boolean {
  return isSince(traceOf(checkout, session), sinceMs);
}

/** Whether only other sessions have used a tool that can edit in this work tree. */
export function isBystander(checkout: Checkout, session: string, sinceMs: number): boolean {
  const prefix = prefixOf(checkout);
  const folder = path.dirname(prefix);
  if (hasActed(checkout, session, sinceMs) || !statOf(folder)?.isDirectory()) return false;
  return readdirSync(folder)
    .map((name) => path.join(folder, name))
    .some((file) => file.startsWith(prefix) && isSince(file, sinceMs));
}
