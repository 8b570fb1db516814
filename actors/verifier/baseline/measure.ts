import { Measurement } from '../../../machines/contracts/baseline.ts';
import type { Unit } from '../../../machines/contracts/receipt.ts';
import { mergeBuildSteps } from '../../../machines/policy/build-steps.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { preparationOf } from '../../../machines/policy/preparation.ts';
import { readRecord } from '../../shared/records.ts';
import { identityOf } from '../gate-identity.ts';
import type { GateLedger } from '../gate-ledger.ts';
import type { UnitResult } from '../runners/runner.ts';
import { build, originOf } from './build.ts';
import type { BaselineCopy } from './copy.ts';
import { cacheFile, cacheUnlessSecret } from './store.ts';

function measurementOf(result: UnitResult, copyRoot: string, root: string): Measurement | undefined {
  const { findings, doubt, footprint, tests } = result;
  const sawTheEdits = findings.some(({ message }) =>
    message.replaceAll(`${root}/node_modules`, '').includes(`${root}/`),
  );
  if (doubt || sawTheEdits || footprint.services().length > 0) return undefined;
  return {
    findings: findings.map(({ test, file, location, message }) => ({
      test,
      file: file ?? location?.file,
      message: message
        .replaceAll(copyRoot, () => root)
        .trim()
        .slice(0, LIMITS.messageChars),
    })),
    skipped: tests.skipped,
  };
}

/**
 * Runs units of a gate as the baseline defines that gate, and tells `onMeasured` of each as it becomes known.
 * One that cannot be measured faithfully is left out.
 */
export async function measure(
  copy: BaselineCopy,
  ledger: GateLedger,
  units: Unit[],
  onMeasured: (unit: Unit, measurement: Measurement) => void,
  mayBuild = false,
): Promise<void> {
  const { settings, tree } = copy.sources;
  const { gate: today, node, root } = ledger.sources;
  const fileOf = ({ id }: Unit): string => cacheFile(settings, 'run', [tree, identityOf(today, node, root), id]);
  const unknown = units.filter((unit) => {
    const known = readRecord(fileOf(unit), Measurement);
    if (known) onMeasured(unit, known);
    return !known && !unit.followUp;
  });
  if (unknown.length === 0) return;

  const opened = await copy.open();
  const gates = mergeBuildSteps(opened.plan.gates);
  const alike = gates.filter(({ cwd, runner }) => cwd === today.cwd && runner.kind === today.runner.kind);
  const gate = alike.find(({ command }) => command === today.command) ?? alike.find(({ name }) => name === today.name);
  const steps = gate && preparationOf(gate, gates);
  if (!gate || gate.effect === 'PROCESS_MUTATION' || !steps) return;
  if (steps.length > 0 && !(mayBuild && (await build(copy, steps)))) return;
  const runnable = unknown.filter((unit) => {
    const origin = steps.length > 0 ? originOf(unit, opened.root) : 'baseline';
    // The baseline builds no such test file, so none of its tests failed there.
    if (origin === 'absent') onMeasured(unit, { findings: [], skipped: [] });
    return origin === 'baseline';
  });
  if (runnable.length === 0) return;
  const cached: Promise<void>[] = [];
  await using _cached = { [Symbol.asyncDispose]: () => Promise.all(cached).then(() => undefined) };
  await using runner = await copy.runnerFor(gate);
  await runner.run(runnable, {
    // As in the work tree, and so that a service shows.
    record: true,
    alone: false,
    onStart: () => undefined,
    onResult(result) {
      const measurement = measurementOf(result, opened.root, root);
      if (!measurement) return;
      cached.push(cacheUnlessSecret(copy.sources, fileOf(result.unit), measurement));
      onMeasured(result.unit, measurement);
    },
  });
}
