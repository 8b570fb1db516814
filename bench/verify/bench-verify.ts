import { describeMachine, saveJson } from '../shared/output.ts';
import { verifyCommand } from '../shared/ues.ts';
import { prepare } from '../subjects/prepare.ts';
import { selectSubjects } from '../subjects/subject.ts';
import { timedSubjects } from '../subjects/timed-subjects.ts';
import { measureSubject } from './measure-subject.ts';
import { printMeasurements, targetsOf } from './report.ts';

export interface VerifyOptions {
  subject?: string;
  edits: number;
  seed: number;
  json?: string;
  cli: string;
}

/** A wrong verdict throws. A missed speed target is only reported, since it depends on the machine. */
export async function benchVerify({ subject: only, edits, seed, json, cli }: VerifyOptions): Promise<void> {
  const ues = verifyCommand(cli);
  console.log(`${describeMachine()}; seed ${seed}`);
  const subjects: object[] = [];
  for (const subject of selectSubjects(timedSubjects, only)) {
    const measurements = await measureSubject(await prepare(subject), ues, edits, seed);
    printMeasurements(measurements);
    subjects.push({ ...measurements, leftOut: subject.leftOut, targets: targetsOf(measurements) });
    saveJson(json, { seed, subjects });
  }
}
