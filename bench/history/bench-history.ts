import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { describeMachine, printTargets, saveJson } from '../shared/output.ts';
import { prepare } from '../subjects/prepare.ts';
import { selectSubjects } from '../subjects/subject.ts';
import { coldContenders, warmContenders } from './contenders.ts';
import { replay, wrongAnswers, type Replay } from './replay.ts';
import { printReplays, targetsOf } from './report.ts';
import { historySubjects, type HistorySubject } from './subjects.ts';
import { versionsOf, type HistoryCheckout } from './versions.ts';

export interface HistoryOptions {
  subject?: string;
  steps: number;
  seed: number;
  files: RegExp;
  only?: 'cold' | 'warm';
  json?: string;
  cli: string;
}

function versionOf(node: string): string {
  return execFileSync(node, ['--version'], { encoding: 'utf8' }).trim();
}

/** This Node if it is new enough, or else the first on the PATH that is. */
function nodeFor({ name, nodeMajor = 0 }: HistorySubject): string {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'node'));
  const found = [process.execPath, ...onPath].find(
    (node) => existsSync(node) && Number.parseInt(versionOf(node).slice(1), 10) >= nodeMajor,
  );
  if (!found) throw new Error(`${name} needs Node ${nodeMajor} on the PATH.`);
  return found;
}

export async function openHistorySubject(subject: HistorySubject): Promise<HistoryCheckout & { node: string }> {
  const node = nodeFor(subject);
  const checkout = await prepare({ ...subject, name: `history-${subject.name}` });
  return { ...checkout, node, env: { ...checkout.env, PATH: [dirname(node), checkout.env.PATH].join(delimiter) } };
}

/** A wrong verdict of ours throws. A missed speed target is only reported, since it depends on the machine. */
export async function benchHistory(options: HistoryOptions): Promise<void> {
  const { cli, only, seed, json } = options;
  console.log(`${describeMachine()}; seed ${seed}`);
  const results: object[] = [];
  for (const subject of selectSubjects(historySubjects, options.subject)) {
    const checkout = await openHistorySubject(subject);
    const versions = await versionsOf(checkout, options);
    for (const [heat, contendersOf] of Object.entries({ cold: coldContenders, warm: warmContenders })) {
      const contenders = (only ?? heat) === heat ? contendersOf(checkout, cli, availableParallelism()) : [];
      if (contenders.length === 0) continue;
      const replays: Replay[] = [];
      for (const contender of contenders) replays.push(await replay(checkout, contender, versions));
      const [node, from] = [versionOf(checkout.node), versions[0]?.name];
      const targets = targetsOf(heat, replays);
      console.log(`\n${subject.name}, ${heat}, from ${from}, on Node ${node}`);
      printReplays(replays);
      printTargets(targets);
      const peersWrong = await wrongAnswers(checkout, versions, replays);
      for (const message of peersWrong) console.log(message);
      results.push({ subject: subject.name, heat, node, from, replays, peersWrong, targets });
      saveJson(json, { seed, results });
    }
  }
}
