import type { Gate } from '../contracts/gate.ts';
import type { Part } from '../contracts/verifier.ts';

const CLEANS_UP =
  /^(?:shx )?(?:rm|rmdir|rimraf|premove|del|del-cli) |^(?:node|tsx|sh|bash) \S*(?:clean|tear-?down)[^/ ]*$/;

export function cleansUp({ command, runner }: Gate): boolean {
  return runner.kind !== 'steps' && CLEANS_UP.test(command);
}

function maySetUp({ role, runner }: Gate): boolean {
  return role === 'other' || (role === 'test' && runner.kind === 'program');
}

/** Whether a later step may read what the gate writes. */
export function isFollowed(gate: Gate, gates: Gate[]): boolean {
  return gates.some((later) => later.after.includes(gate.name) && !cleansUp(later));
}

/** Where the steps start whose work the last one may undo. A clean-up also undoes what was set up for the tests. */
function firstUndone(chain: Gate[], last: Gate): number {
  const lastTest = chain.findLastIndex((gate) => gate.role === 'test' && gate !== last);
  const isUndone = (gate: Gate, index: number): boolean =>
    gate.role === 'build' || cleansUp(gate) || (cleansUp(last) && index < lastTest && maySetUp(gate));
  return chain.findIndex((gate, index) => gate === last || isUndone(gate, index));
}

/** The gates from the first build step before `last` up to `last`, along one chain in one folder. */
function spanEndingAt(last: Gate, byName: Map<string, Gate>): Gate[] {
  const chain = [last];
  for (let gate: Gate | undefined = last; gate;) {
    const before: Gate[] = gate.after.flatMap((name) => byName.get(name) ?? []).filter(({ cwd }) => cwd === last.cwd);
    gate = before.length === 1 ? before.find((one) => !chain.includes(one) && one.stage === last.stage) : undefined;
    if (gate) chain.unshift(gate);
  }
  const span = chain.slice(firstUndone(chain, last));
  return span.some(({ runner }) => runner.kind === 'each-file') ? [last] : span;
}

/**
 * `clean && build` cannot have a receipt each: the build undoes what the clean proved, and a build that skipped
 * its clean could pass on stale files. So build steps of one chain, with all between them, become one gate.
 */
export function mergeBuildSteps(gates: Gate[]): Gate[] {
  const byName = new Map(gates.map((gate) => [gate.name, gate]));
  const mergedInto = new Map<string, Gate>();
  for (const last of gates.toReversed()) {
    const span =
      (last.role === 'build' || cleansUp(last)) && !mergedInto.has(last.name) ? spanEndingAt(last, byName) : [];
    if (span.length < 2 || span.some(({ name }) => mergedInto.has(name))) continue;
    const declared = (key: 'inputs' | 'outputs'): string[] => span.flatMap((gate) => gate[key] ?? []);
    const merged: Gate = {
      ...last,
      role: span.some(({ role }) => role === 'test') ? 'test' : 'build',
      command: span.map(({ command }) => command).join(' && '),
      runner: { kind: 'steps', gates: span },
      after: span.flatMap(({ after }) => after).filter((name) => span.every((gate) => gate.name !== name)),
      inputs: span.every(({ inputs }) => inputs) ? declared('inputs') : undefined,
      outputs: declared('outputs'),
    };
    for (const { name } of span) mergedInto.set(name, merged);
  }
  return [...new Set(gates.map((gate) => mergedInto.get(gate.name) ?? gate))].map((gate) => ({
    ...gate,
    after: [...new Set(gate.after.map((name) => mergedInto.get(name)?.name ?? name))],
  }));
}

/** The units of `gate` that a part of a verification runs. Undefined for all, of a step that the part may build on. */
export function unitsFor(part: Part, gate: Gate, gates: Gate[]): string[] | undefined {
  if (gate.name === part.gate) return part.units;
  const earlier = new Set([part.gate]);
  for (const name of earlier)
    for (const other of gates.find((one) => one.name === name)?.after ?? []) earlier.add(other);
  const onlyChecks = gate.effect !== 'SOURCE_WRITE' && gate.role !== 'build' && gate.role !== 'other';
  return earlier.has(gate.name) && !onlyChecks ? undefined : [];
}
