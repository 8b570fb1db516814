import type { Gate } from '../contracts/gate.ts';
import type { Difference } from './validity.ts';

export function isTypeScriptSource(file: string): boolean {
  return /\.(?:[cm]?ts|tsx)$/.test(file);
}

/** Whether a gate checks types, and has lost a receipt. One that never had any has no edit to hint at. */
export function deservesHints({ role }: Gate, differences: Difference[] | undefined): boolean {
  return role === 'typecheck' && differences !== undefined && differences.length > 0;
}
