import { writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { progress, seconds } from '../shared/output.ts';
import { runCommand, shell } from '../shared/run-command.ts';
import { applySplices, functionsOf, inertStatement, parseSourceFile, prependStatement } from '../shared/source-file.ts';
import { restore, type Checkout } from '../subjects/prepare.ts';
import type { TimedSubject } from '../subjects/subject.ts';
import { breakingEdit, drawFunctions } from '../verify/edits.ts';
import { watchWithRunner, watchWithUes, type Answer, type Contender } from './contenders.ts';

interface Save {
  site: string;
  path: string;
  text: string;
}

export interface Timing {
  ms: number;
  filesRun: number;
}

export interface SaveTimings {
  workers: number;
  edits: { site: string; ues: Timing; peer: Timing }[];
  breaking: { site: string; ues: Timing; peer: Timing };
  /** Edits that really fail a test: some check a function's text or a bundle's size. */
  discardedEdits: string[];
}

/** A person does not save in the very moment of a verdict, and both watchers get the time. */
const THINKING_MS = 1000;

async function save({ cwd }: Checkout, contender: Contender, { site, path, text }: Save): Promise<Answer & Timing> {
  await sleep(THINKING_MS);
  const savedAtMs = performance.now();
  writeFileSync(join(cwd, path), text);
  const answer = await contender.answer();
  const ms = (answer.atMs ?? savedAtMs) - savedAtMs;
  progress(`  ${site}: ${seconds(ms)} for ${answer.filesRun} files`);
  return { ...answer, ms };
}

function timingOf(answer: Answer & Timing, shouldPass: boolean, what: string): Timing {
  if (answer.hasPassed !== shouldPass) throw new Error(`${what} should have ${shouldPass ? 'passed' : 'failed'}.`);
  return { ms: answer.ms, filesRun: answer.filesRun };
}

async function started(contender: Contender, name: string): Promise<void> {
  progress(`${name}: the first run, then the edits`);
  if (!(await contender.answer()).hasPassed) throw new Error(`The first run of ${name} failed.`);
}

/** Each contender has the machine to itself, and gets the same saves. They pile up, as a person's do. */
export async function measureSaves(
  checkout: Checkout<TimedSubject>,
  cli: string,
  count: number,
  seed: number,
): Promise<SaveTimings> {
  const { cwd } = checkout;
  const workers = availableParallelism();
  const nextFunction = drawFunctions(checkout, seed);
  const timed: { save: Save; ues: Timing }[] = [];
  const discardedEdits: string[] = [];
  await using _restored = { [Symbol.asyncDispose]: () => restore(checkout) };

  async function timeUes(): Promise<{ breaking: Save; ues: Timing }> {
    await using ues = watchWithUes(cli, { cwd, env: checkout.env });
    await started(ues, 'ues watch');
    for (let drawn = 1; timed.length < count; drawn++) {
      const { id: site, file: original } = nextFunction();
      const { path } = original;
      const file = parseSourceFile(cwd, path);
      // An edit adds no function, so each keeps its place among them.
      const now = functionsOf(file)[functionsOf(original).findIndex(({ id }) => id === site)];
      if (!now) throw new Error(`${site} has gone.`);
      const edit = { site, path, text: applySplices(file.text, prependStatement(now, inertStatement(drawn))) };
      const answer = await save(checkout, ues, edit);
      const isReal = answer.rerun !== undefined && (await runCommand(shell(answer.rerun), checkout)).exitCode !== 0;
      if (!isReal) timed.push({ save: edit, ues: timingOf(answer, true, `ues watch, after ${site},`) });
      else if (discardedEdits.push(site) > count)
        throw new Error(`Too many harmless edits failed: ${discardedEdits.join(', ')}`);
      else await save(checkout, ues, { site: 'undone', path, text: file.text });
    }
    const { site, change } = breakingEdit(checkout);
    const { path } = checkout.subject.breakingEdit;
    const breaking = { site, path, text: change[path] ?? '' };
    return {
      breaking,
      ues: timingOf(await save(checkout, ues, breaking), false, `ues watch, after breaking ${site},`),
    };
  }

  const { breaking, ues } = await timeUes();
  await restore(checkout);
  await using vitest = watchWithRunner('vitest', checkout, workers);
  await started(vitest, 'vitest --watch');
  const edits: SaveTimings['edits'] = [];
  for (const { save: edit, ues: ours } of timed) {
    edits.push({
      site: edit.site,
      ues: ours,
      peer: timingOf(await save(checkout, vitest, edit), true, `Vitest, after ${edit.site},`),
    });
  }
  const peer = timingOf(await save(checkout, vitest, breaking), false, `Vitest, after breaking ${breaking.site},`);
  return { workers, edits, breaking: { site: breaking.site, ues, peer }, discardedEdits };
}
