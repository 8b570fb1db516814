import { describeMachine, progress, saveJson } from '../shared/output.ts';
import { runOrThrow, shell, type Command } from '../shared/run-command.ts';
import { verifyCommand } from '../shared/ues.ts';
import { mutatedSubjects } from '../subjects/mutated-subjects.ts';
import { prepare } from '../subjects/prepare.ts';
import { selectSubjects, type Subject } from '../subjects/subject.ts';
import { drawMutations } from './draw-mutations.ts';
import { describeTrial, FULL_SAMPLE, printEvidence, printSummary, targetsOf } from './report.ts';
import { survey } from './survey.ts';
import { isMiss, runTrial, type Trial } from './trial.ts';

export interface SoundnessOptions {
  subject?: string;
  mutations: number;
  only?: number;
  kind?: string;
  seed: number;
  jobs: number;
  json?: string;
  cli: string;
}

/** A run is taken to hang at this multiple of the untouched suite's time. */
const HANG_FACTOR = 4;
const MIN_LIMIT_SECONDS = 15;

async function trySubject(
  subject: Subject,
  ues: Command,
  count: number,
  { seed, only, kind }: SoundnessOptions,
): Promise<Trial[]> {
  const checkout = await prepare(subject);
  const plain = await runOrThrow(shell(subject.testScript), checkout);
  const limitSeconds = Math.max(MIN_LIMIT_SECONDS, Math.ceil((HANG_FACTOR * plain.wallMs) / 1000));
  const drawn = drawMutations(await survey(checkout), subject.name, seed, only ?? count, kind);
  // The receipts of the untouched tree are what each mutation puts to the test.
  await runOrThrow(ues, checkout);

  const trials: Trial[] = [];
  for (const mutation of only === undefined ? drawn : drawn.slice(-1)) {
    const trial = await runTrial(checkout, ues, mutation, limitSeconds);
    progress(`${describeTrial(trial)}, ${trial.reused}/${trial.testFiles} reused`);
    printEvidence(trial, seed, kind);
    trials.push(trial);
  }
  return trials;
}

export async function benchSoundness(options: SoundnessOptions): Promise<void> {
  const { seed } = options;
  const ues = verifyCommand(options.cli);
  const subjects = selectSubjects(mutatedSubjects, options.subject);
  console.log(`${describeMachine()}; seed ${seed}`);

  const bySubject: Trial[][] = [];
  // The jobs share one iterator, so each subject is taken once.
  const queue = subjects.entries();
  async function work(): Promise<void> {
    for (const [index, subject] of queue) {
      const count = Math.ceil((options.mutations - index) / subjects.length);
      bySubject[index] = await trySubject(subject, ues, count, options);
    }
  }
  await Promise.all(Array.from({ length: options.jobs }, work));

  const trials = bySubject.flat();
  const targets = targetsOf(trials);
  printSummary(trials);
  saveJson(options.json, { seed, targets, trials });
  const missedShare = trials.length >= FULL_SAMPLE && targets.some(({ met }) => !met);
  if (trials.some(isMiss) || missedShare) process.exitCode = 1;
}
