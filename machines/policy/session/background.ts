import type { Gate } from '../../contracts/gate.ts';
import type { Unit, UnitHistory } from '../../contracts/receipt.ts';
import type { Footprint } from '../footprint.ts';
import { isKnownCache, isWithin } from '../paths.ts';

const SOUNDS_EXTERNAL = /(?:^|[/._:-])(?:e2e|integration|acceptance|smoke|live)(?:$|[/._:-])/i;

/** Why a gate never runs in the background, if it does not. */
export function whyGateWaits({ effect, stage }: Gate): string | undefined {
  if (stage === 'release') return 'it runs only in a release';
  if (stage === 'integration') return 'it is an integration gate';
  if (effect === 'SOURCE_WRITE') return 'it writes files';
  return effect === 'PROCESS_MUTATION' ? 'it may write files or use a service' : undefined;
}

/** Whether a run has used a service that it did not start, or written to the project. */
export function reachesOut(footprint: Footprint, root: string): boolean {
  const isOfProject = (file: string): boolean =>
    isWithin(file, root) &&
    !file
      .slice(root.length)
      .split('/')
      .some((name) => isKnownCache(name) || /^(?:node_modules|\.git)$/.test(name));
  return footprint.services().length > 0 || [...footprint.writes.keys()].some(isOfProject);
}

/** The same for one test file or command, by what its runs have shown. Before the first, its name has to tell. */
export function unitWaits({ id }: Unit, history: UnitHistory): boolean {
  const { touched, durationMs } = history;
  if (history.reachesOut || touched?.some(({ isItsOwn }) => isItsOwn)) return true;
  return durationMs === undefined && SOUNDS_EXTERNAL.test(id);
}

/** The gates that come after one of `unfinished`, however far after. */
export function gatesBehind(gates: Gate[], unfinished: string[]): Set<string> {
  const reached = new Set(unfinished);
  const behind = new Set<string>();
  for (const name of reached) {
    for (const gate of gates.filter(({ after }) => after.includes(name))) {
      reached.add(gate.name);
      behind.add(gate.name);
    }
  }
  return behind;
}
