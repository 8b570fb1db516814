import type { Gate } from '../../machines/contracts/gate.ts';
import { scriptAssignments } from '../../machines/policy/environment.ts';
import { digest } from '../shared/digest.ts';
import type { NodeRuntime } from './node-runtime.ts';

/** A digest of our own sources, set by the build: receipts made under other rules are never found. */
declare const POLICY_VERSION: string;

function essenceOf({ cwd, env, command, runner, inputs, outputs }: Gate): unknown {
  const assigned = scriptAssignments(env);
  if (runner.kind === 'steps') return runner.gates.map(essenceOf);
  // Which other files are selected does not change what one file's pass means.
  const how = 'patterns' in runner ? { ...runner, patterns: [] } : runner.kind === 'shell' ? command : runner;
  return [cwd, assigned, how, inputs, outputs];
}

/** What a receipt is a receipt of. The runner's version needs no place here: its files are inputs. */
export function identityOf(gate: Gate, node: NodeRuntime, root: string): string {
  return digest(JSON.stringify([POLICY_VERSION, node.identity, essenceOf(gate)]).replaceAll(root, '.'));
}
