import { progress, seconds } from '../shared/output.ts';
import { runCommand, shell } from '../shared/run-command.ts';
import { applySplices, insertAt } from '../shared/source-file.ts';
import { commitAll, forgetState } from '../subjects/prepare.ts';
import { breakingSite } from '../verify/edits.ts';
import type { Contender, Timing } from './contenders.ts';
import { checkOut, type HistoryCheckout, type Version } from './versions.ts';

export interface Replay {
  contender: string;
  isUes: boolean;
  breaking: Timing;
  /** `isStandIn` marks a step that was not run, and repeats the last one that was. */
  steps: (Timing & { version: string; isStandIn?: boolean })[];
}

/** How many steps are really run by a peer that ignores the edit. */
const SAMPLED_STEPS = 3;

/** The edit is laid out so that no linter minds it: only a test can tell. */
function broken(checkout: HistoryCheckout, { files }: Version): Version {
  const { id, file, body } = breakingSite(checkout);
  const [lineStart = ''] = /^\s*/.exec(file.text.slice(body.start + 1)) ?? [];
  const statement = `${lineStart}if (!globalThis.neverSet) throw new Error('breaking edit')`;
  const text = applySplices(file.text, [insertAt(body.start + 1, statement)]);
  return { name: id, files: new Map(files).set(file.path, Buffer.from(text)) };
}

/** Takes one contender through the history, alone on the machine. Each step is committed once it has been answered. */
export async function replay(checkout: HistoryCheckout, contender: Contender, versions: Version[]): Promise<Replay> {
  const [base, ...later] = versions as [Version, ...Version[]];
  const { name, isUes, ignoresEdits } = contender;
  checkOut(checkout, base);
  await commitAll(checkout, base.name);
  forgetState(checkout);
  await using session = contender.open();
  const answer = (version: Version): Promise<Timing> => session.answer(() => checkOut(checkout, version));
  async function expect(shouldPass: boolean, version: Version): Promise<Timing> {
    const timing = await answer(version);
    if (timing.hasPassed === shouldPass) return timing;
    throw new Error(`\`${name}\` should have ${shouldPass ? 'passed' : 'failed'} on ${version.name}.`);
  }

  progress(`${name}: the first run, a breaking edit and its undoing`);
  if (!ignoresEdits) await expect(true, base);
  const breaking = await expect(false, broken(checkout, base));
  if (!ignoresEdits) await expect(true, base);

  const stride = ignoresEdits ? Math.ceil(later.length / SAMPLED_STEPS) : 1;
  const steps: Replay['steps'] = [];
  for (const [index, version] of later.entries()) {
    const earlier = index % stride === 0 ? undefined : steps.at(-1);
    const timing = earlier ? { ...earlier, isStandIn: true } : await answer(version);
    steps.push({ ...timing, version: version.name });
    if (earlier) continue;
    progress(`  ${version.name}: ${timing.hasPassed ? 'passed' : 'failed'} in ${seconds(timing.ms)}`);
    await commitAll(checkout, version.name);
  }
  return { contender: name, isUes, breaking, steps };
}

/** Where any contender failed, a plain full run decides. A time means nothing beside a wrong verdict of ours. */
export async function wrongAnswers(
  checkout: HistoryCheckout,
  versions: Version[],
  replays: Replay[],
): Promise<string[]> {
  const wrong: string[] = [];
  for (const [index, version] of versions.slice(1).entries()) {
    const answers = replays.flatMap(({ steps, ...who }) => {
      const step = steps[index];
      return step && !step.isStandIn ? [{ ...who, hasPassed: step.hasPassed }] : [];
    });
    if (answers.every(({ hasPassed }) => hasPassed)) continue;
    checkOut(checkout, version);
    const passes = (await runCommand(shell(checkout.subject.testScript), checkout)).exitCode === 0;
    for (const { contender, isUes } of answers.filter(({ hasPassed }) => hasPassed !== passes)) {
      const message = `\`${contender}\` ${passes ? 'failed' : 'passed'} on ${version.name}, and the plain command did not.`;
      if (isUes) throw new Error(message);
      wrong.push(message);
    }
  }
  return wrong;
}
