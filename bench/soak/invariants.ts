import { atLeast, percent, type Target } from '../shared/output.ts';
import { median, sum } from '../shared/statistics.ts';
import type { Overload } from './overload.ts';
import type { MessageRate } from './relay/measure.ts';
import type { MemorySample, Stage, StagePlan } from './stage.ts';
import { FAULTS, type Counts } from './tally.ts';

export interface Results {
  stages: Stage[];
  messages: MessageRate[] | undefined;
  overload: Overload | undefined;
}

const MIB = 2 ** 20;
const REACHED_SHARE = 0.99;
const FAULT_FREE_SHARE = 0.25;
const RELAY_SHARE = 0.5;
/** V8 counts a heap in pages of this size, and its feedback still grows. A run kept whole would hold a hundred times its share. */
const GROWTH = { bytesPerThread: MIB / 4, bytesPerRun: 256, rssShare: 0.2 };

export const mebibytes = (bytes: number): string => `${(bytes / MIB).toFixed(1)} MiB`;

interface Growth {
  from: number;
  by: number;
}

/** The first third is warm-up. Of the rest, the first quarter is held against the last. */
function growthOf(samples: MemorySample[], measure: (sample: MemorySample) => number, typical = median): Growth {
  const warm = samples.slice(Math.floor(samples.length / 3));
  const size = Math.ceil(warm.length / 4);
  const [from, to] = [typical(warm.slice(0, size).map(measure)), typical(warm.slice(-size).map(measure))];
  return { from, by: to - from };
}

/** By its lowest readings: V8 counts the whole of a page that it has just begun to fill. */
export function heapGrowthOf(samples: MemorySample[]): (Growth & { thread: string })[] {
  const lowest = (values: readonly number[]): number => Math.min(...values);
  return Object.keys(samples.at(-1)?.liveBytes ?? {}).map((thread) => ({
    thread,
    ...growthOf(samples, ({ liveBytes }) => liveBytes[thread] ?? 0, lowest),
  }));
}

function flatMemory({ memory }: Stage): Target[] {
  const runs = growthOf(memory, (sample) => sample.runs).by;
  const heaps = heapGrowthOf(memory);
  const heap = { from: sum(heaps.map(({ from }) => from)), by: sum(heaps.map(({ by }) => by)) };
  const rss = growthOf(memory, (sample) => sample.rssBytes);
  const handles = growthOf(memory, (sample) => sample.handles);
  const allowed = GROWTH.bytesPerThread * heaps.length + GROWTH.bytesPerRun * runs;
  const change = ({ from, by }: Growth): string => `${mebibytes(from)} to ${mebibytes(from + by)}`;
  return [
    {
      name: `live heap of all threads grows by at most ${mebibytes(allowed)} after warm-up`,
      measured: `${change(heap)} over ${runs} runs`,
      met: heap.by <= allowed,
    },
    {
      name: `resident memory grows by at most ${percent(GROWTH.rssShare)} after warm-up`,
      measured: change(rss),
      met: rss.by <= rss.from * GROWTH.rssShare,
    },
    {
      name: 'open handles do not grow',
      measured: `${handles.from} to ${handles.from + handles.by}`,
      met: handles.by < 1,
    },
  ];
}

/** What a stage would need for its other checks to mean anything. */
export function gapsOf(stage: Counts & StagePlan): string[] {
  const needs = {
    PASS: stage.verdicts.PASS > 0,
    FAIL: stage.verdicts.FAIL > 0,
    'verdict on a broken work tree': stage.traps > 0,
    advice: stage.advised > 0,
    'full concurrency': stage.mostOpen === stage.concurrency,
    'share of fault-free runs': stage.faultFree.runs >= stage.runs * FAULT_FREE_SHARE,
    ...Object.fromEntries(
      FAULTS.map((kind) => [`${kind} fault`, stage.faults[kind] > 0 || (kind === 'worker' && stage.isSteady)]),
    ),
  };
  return Object.entries(needs).flatMap(([name, isThere]) => (isThere ? [] : `no ${name}`));
}

function ofStages(stages: Stage[]): Target[] {
  const total = (count: (stage: Stage) => number): number => sum(stages.map(count));
  const never = (name: string, count: (stage: Stage) => number, more = ''): Target => ({
    name,
    measured: `${total(count)}${more}`,
    met: total(count) === 0,
  });
  const none = (name: string, find: (stage: Stage) => string[]): Target => {
    const found = stages.flatMap((stage) => find(stage).map((text) => `${stage.name}: ${text}`));
    return { name, measured: found.join('; '), met: found.length === 0 };
  };
  return [
    never(
      'no false PASS',
      (stage) => stage.falsePasses,
      ` of ${total((stage) => stage.traps)} verdicts on a broken work tree`,
    ),
    never('no false FAIL without a fault', (stage) => stage.falseFails),
    none('the oracle agrees with plain runs of the tests', (stage) => (stage.isOracleRight ? [] : ['it does not'])),
    never('no unsettled call', (stage) => stage.unsettled),
    none('no leaked lease, process, thread or handle', (stage) => stage.leaks),
    none('each stage has both verdicts, advice and every fault', gapsOf),
    ...stages.map(({ name, faultFree: { runs, reached } }) => ({
      name: `${name}: at least ${percent(REACHED_SHARE)} of fault-free runs reach PASS or FAIL`,
      measured: `${reached} of ${runs}`,
      met: reached / runs >= REACHED_SHARE,
    })),
    ...stages.filter(({ isSteady }) => isSteady).flatMap(flatMemory),
  ];
}

function refusal({ limit, asked, admitted, refused, hasRecovered }: Overload): Target {
  return {
    name: `runs past the limit of ${limit} are refused, and the supervisor goes on`,
    measured: `${admitted} admitted, ${refused} refused, then ${hasRecovered ? 'PASS' : 'no PASS'}`,
    met: admitted === limit && refused === asked - limit && hasRecovered,
  };
}

export function invariantsOf({ stages, messages = [], overload }: Results): Target[] {
  return [
    ...(stages.length > 0 ? ofStages(stages) : []),
    ...(overload ? [refusal(overload)] : []),
    ...messages.map(({ path, inFlight, ratio }) =>
      atLeast(RELAY_SHARE, `${path}, ${inFlight} in flight, to a bare relay`, ratio),
    ),
  ];
}
