import { printTable, seconds } from '../shared/output.ts';
import { runOrThrow, shell } from '../shared/run-command.ts';
import { prepare } from './prepare.ts';
import type { Subject } from './subject.ts';

/** Installs the subjects and proves that each passes its plain command. Needs no build of ues. */
export async function checkSubjects(subjects: readonly Subject[]): Promise<void> {
  for (const subject of subjects) {
    const checkout = await prepare(subject);
    const { wallMs } = await runOrThrow(shell(subject.testScript), checkout);
    console.log(
      `${subject.package}: ${checkout.testFiles.length} test files pass in ${seconds(wallMs)}, in ${checkout.cwd}`,
    );
    printTable(Object.entries(subject.leftOut).map(([glob, reason]) => ['left out', glob, reason]));
  }
}
