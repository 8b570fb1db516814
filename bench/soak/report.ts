import { printTable, times } from '../shared/output.ts';
import { heapGrowthOf, mebibytes, type Results } from './invariants.ts';
import type { Stage } from './stage.ts';
import { CALLS, FAULTS } from './tally.ts';

const whole = (value: number): string => Math.round(value).toLocaleString('en');

function printStages(stages: Stage[]): void {
  const row = (name: string, cell: (stage: Stage) => string | number): (string | number)[] => [
    name,
    ...stages.map(cell),
  ];
  const latency = (name: string): (string | number)[] =>
    row(
      `${name}, p50 / p99 ms`,
      ({ latencies: { [name]: time } }) => `${whole(time?.p50Ms ?? 0)} / ${whole(time?.p99Ms ?? 0)}`,
    );
  printTable([
    row('', ({ name }) => name),
    row('runs', ({ runs }) => runs),
    row('runs a second', ({ runs, busyMs }) => ((runs * 1000) / busyMs).toFixed(1)),
    ...['run', ...CALLS].map(latency),
    row('PASS / FAIL / UNVERIFIED', ({ verdicts }) => Object.values(verdicts).join(' / ')),
    row('fault-free runs with a verdict', ({ faultFree }) => `${faultFree.reached} of ${faultFree.runs}`),
    row('other runs with a verdict', ({ faulted }) => `${faulted.reached} of ${faulted.runs}`),
    row('runs advised', ({ advised }) => advised),
    row(`faults: ${FAULTS.join(' / ')}`, ({ faults }) => FAULTS.map((kind) => faults[kind]).join(' / ')),
    row('worker restarts', ({ restarts }) => restarts),
    row('peak resident memory', ({ peakRssBytes }) => mebibytes(peakRssBytes)),
    row('event-loop delay, p99 / max ms', ({ loopDelay }) => `${whole(loopDelay.p99Ms)} / ${whole(loopDelay.maxMs)}`),
  ]);
  const setbacks = stages.flatMap(({ name, setbacks }) =>
    Object.entries(setbacks).map(([why, runs]) => [name, runs, why]),
  );
  if (setbacks.length > 0) printTable([['Without a verdict', 'Runs', 'Cause'], ...setbacks]);
}

function printMemory({ memory }: Stage): void {
  const rows = heapGrowthOf(memory).map(({ thread, from, by }) => [thread, mebibytes(from), `${whole(by / 1024)} KiB`]);
  printTable([['Thread', 'Live heap after warm-up', 'Growth'], ...rows]);
}

export function printResults({ stages, messages, overload }: Results): void {
  if (stages.length > 0) printStages(stages);
  stages.filter(({ isSteady }) => isSteady).forEach(printMemory);
  if (messages) {
    printTable([
      ['Messages', 'In flight', 'A second', 'Bare relay', 'Ratio'],
      ...messages.map((rate) => [
        rate.path,
        rate.inFlight,
        whole(rate.perSecond),
        whole(rate.barePerSecond),
        times(rate.ratio),
      ]),
    ]);
  }
  if (overload) printTable([['Past the limit:', overload.message]]);
}
