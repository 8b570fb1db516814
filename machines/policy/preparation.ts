// What a copy of the baseline must run before a gate can run there.
import type { Gate } from '../contracts/gate.ts';
import { toolOf } from './scripts/tools.ts';
import { literal } from './scripts/words.ts';

/** A copy links to the installed packages, so a generator that writes among them would write to the user's. */
const STAYS_IN_PROJECT =
  /^(?:tsc|tsgo|tsup|tsdown|unbuild|rollup|rolldown|webpack|esbuild|babel|swc|vite|rm|rimraf|premove|del-cli|mkdir|mkdirp|cp)$/;
const LEADS_OUT = /(?:^|=)(?:[/~]|[a-z]:[/\\])|(?:^|[=/\\])(?:\.\.|node_modules)(?:$|[/\\])/i;

function staysInProject({ runner }: Gate): boolean {
  if (runner.kind === 'steps') return runner.gates.every(staysInProject);
  if (runner.kind !== 'program') return false;
  const { tool, index } = toolOf(runner.argv.map(literal));
  return STAYS_IN_PROJECT.test(tool) && !runner.argv.slice(index + 1).some((word) => LEADS_OUT.test(word));
}

/** The earlier steps that build or start something, in order. Undefined if one of them is not safe to run on a copy. */
export function preparationOf(gate: Gate, gates: Gate[]): Gate[] | undefined {
  const seen = new Set([gate]);
  const earlier = ({ after }: Gate): Gate[] =>
    gates.flatMap((one) => (after.includes(one.name) && !seen.has(one) && seen.add(one) ? [...earlier(one), one] : []));
  const steps = earlier(gate).filter(({ effect }) => effect === 'SOURCE_WRITE' || effect === 'PROCESS_MUTATION');
  return steps.every(staysInProject) ? steps : undefined;
}
