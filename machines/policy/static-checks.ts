import type { Gate } from '../contracts/gate.ts';
import { roleOfCommand } from './scripts/tools.ts';
import { literal } from './scripts/words.ts';

/** A known linter or type checker. A script's name alone is no promise that it leaves nothing for the next step. */
function isStaticCheck({ effect, runner }: Gate): boolean {
  const role = runner.kind === 'program' ? roleOfCommand(runner.argv.map(literal)) : undefined;
  return effect === 'READ_ONLY' && (role === 'lint' || role === 'typecheck');
}

/** In `eslint && tsc && jest`, the first two run side by side, and the tests wait for both. */
export function overlapStaticChecks(gates: Gate[]): Gate[] {
  const checks = new Map(gates.filter(isStaticCheck).map((gate) => [gate.name, gate]));
  return gates.map((gate) => {
    const earlier = new Set(gate.after);
    // Back to the start of each row of checks.
    for (const name of earlier) for (const other of checks.get(name)?.after ?? []) earlier.add(other);
    return { ...gate, after: [...earlier].filter((name) => !(checks.has(gate.name) && checks.has(name))) };
  });
}
