// A provider caches the start of a request. The guard reports what has disturbed it, and changes nothing.
import { hash } from 'node:crypto';
import type { Profile } from '../../contracts/budget.ts';
import type { PrefixReport } from '../../contracts/tools.ts';
import { DRIFT_BUDGETS } from './bounds.ts';

export interface Prefix {
  /** Each name with a digest of its description, in order. */
  tools: [name: string, description: string][];
  systemPrompt: string;
}

/** The longer the run, the more its cached prefix is worth. */
const MODES = { FAST: 'TOKEN', BALANCED: 'BALANCED', DEEP: 'CACHE' } as const;

export function prefixKey(root: string, provider: string, model: string): string {
  return hash('sha256', JSON.stringify([root, provider, model]));
}

export function prefixOf(shown: { name: string; description: string }[], systemPrompt: string): Prefix {
  return { tools: shown.map(({ name, description }) => [name, hash('sha256', description)]), systemPrompt };
}

function changesBetween(before: Prefix, now: Prefix): PrefixReport['changed'] {
  const descriptions = new Map(now.tools);
  const parts = {
    // A tool that is added at the end leaves what came before it as it was.
    tools: before.tools.some(([name], at) => name !== now.tools[at]?.[0]),
    descriptions: before.tools.some(([name, description]) => (descriptions.get(name) ?? description) !== description),
    'system-prompt': before.systemPrompt !== now.systemPrompt,
  };
  return (['tools', 'descriptions', 'system-prompt'] as const).filter((part) => parts[part]);
}

/** The user's `setting` can only tighten the mode's budget. */
export function guardPrefix(
  before: Prefix | undefined,
  now: Prefix,
  profile: Profile,
  setting: number | null,
): Omit<PrefixReport, 'key'> {
  const mode = MODES[profile];
  const budget = Math.min(DRIFT_BUDGETS[mode], setting ?? Infinity);
  const changed = before ? changesBetween(before, now) : [];
  return { mode, budget, changed, isOverBudget: changed.length > budget };
}
