import {
  atLeast,
  atMost,
  describeMachine,
  printTable,
  printTargets,
  saveJson,
  seconds,
  type Target,
} from '../shared/output.ts';
import { selectSubjects } from '../subjects/subject.ts';
import { corpora, prepareCorpus } from './corpora.ts';
import { measureCorpus, type Measurements } from './measure-corpus.ts';
import { CODEGRAPH, requireRipgrep } from './peers.ts';

export interface ContextOptions {
  subject?: string;
  seed: number;
  json?: string;
  cli: string;
}

function megabytes(bytes: number): string {
  return `${Math.round(bytes / 1e6)} MB`;
}

function targetsOf({ coldMs, codegraph, queryMs, ripgrepMs, edit, peakBytes }: Measurements): Target[] {
  return [
    atLeast(5, 'cold index, speed-up over codegraph', codegraph.wallMs / coldMs),
    atMost(1, 'resident query, time against one ripgrep scan', queryMs / ripgrepMs),
    { name: 'one edited file: one file is indexed', measured: String(edit.indexed), met: edit.indexed === 1 },
    { name: 'peak memory: under 1 GB', measured: megabytes(peakBytes), met: peakBytes < 1e9 },
  ];
}

/** A wrong answer throws. A missed speed target is only reported, since it depends on the machine. */
export async function benchContext({ subject, seed, json, cli }: ContextOptions): Promise<void> {
  await requireRipgrep();
  console.log(`${describeMachine()}; seed ${seed}`);
  const subjects: object[] = [];
  for (const corpus of selectSubjects(corpora, subject)) {
    const measured = await measureCorpus(await prepareCorpus(corpus), cli, seed);
    const { codegraph } = measured;
    console.log(`\n${corpus.name}: ${measured.files} files, ${megabytes(measured.bytes)}\n`);
    printTable([
      ['`ues context`, cold (median)', seconds(measured.coldMs)],
      [`${CODEGRAPH}, cold`, `${seconds(codegraph.wallMs)}${codegraph.isCutShort ? ', and stopped unfinished' : ''}`],
      ['ues, resident query (median)', seconds(measured.queryMs)],
      ['ripgrep, one scan (median)', seconds(measured.ripgrepMs)],
      ['ues, query after one edit', seconds(measured.edit.wallMs)],
    ]);
    printTargets(targetsOf(measured));
    subjects.push({ name: corpus.name, ...measured, targets: targetsOf(measured) });
    saveJson(json, { seed, subjects });
  }
}
