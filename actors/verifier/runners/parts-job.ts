import { readFileSync, writeFileSync } from 'node:fs';
import type { PartsJob, PartsReport } from '../../../machines/contracts/parts.ts';
import type { Launcher } from '../launcher.ts';

/** Writes a job for our code inside a tool. The report is undefined where that gave none, or was cut short. */
export function writeJob<Job extends PartsJob>(
  launcher: Launcher,
  job: Omit<Job, 'report'>,
): { file: string; readReport(): PartsReport | undefined } {
  const [file, report] = [launcher.newScratchFile('job'), launcher.newScratchFile('report')];
  writeFileSync(file, JSON.stringify({ ...job, report }));
  return {
    file,
    readReport() {
      try {
        return JSON.parse(readFileSync(report, 'utf8')) as PartsReport;
      } catch {
        return undefined;
      }
    },
  };
}
