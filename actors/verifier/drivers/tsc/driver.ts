// Does what `tsc --noEmit` does, with the project's own TypeScript, and checks only the files that an edit can reach.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import type { PartsJob, PartsReport } from '../../../../machines/contracts/parts.ts';
import { Channel, findRecorder } from '../channel.ts';
import { reuseCompiledTypeScript } from '../compiled-typescript.ts';
import type { TypeScript } from './api.ts';
import { check, type Outcome } from './check.ts';
import { Programs } from './programs.ts';

const channel = new Channel();
const { runnerFolder, args, mayStay, transformFolder } = channel.options;
const recorder = findRecorder();
if (!recorder) throw new Error('The type check needs the recorder.');
const segments = recorder.segments();
const storeCompiled = reuseCompiledTypeScript(transformFolder, 'check');
const ts = createRequire(import.meta.url)(path.join(runnerFolder, 'lib', 'typescript.js')) as TypeScript;
const programs = new Programs(ts, args);

function run(known: string[]): Outcome | undefined {
  const program = programs.create();
  return program && (check(ts, program, new Set(known)) ?? run([]));
}

await channel.send({ type: 'listed', units: [], globs: [], followUps: [], maxWorkers: 1, hasTeardown: false });
do {
  // The gate is one unit, which is named by its job.
  const [jobFile = ''] = (await channel.order()).units;
  const job = JSON.parse(readFileSync(jobFile, 'utf8')) as PartsJob;
  const end = segments.begin();
  const outcome = run(job.passed);
  const [log = ''] = end();
  // Without a report, the project's own command runs.
  if (outcome) {
    const { diagnostics, ...report } = outcome;
    diagnostics.forEach(ts.createDiagnosticReporter(ts.sys, false));
    writeFileSync(job.report, JSON.stringify({ ...report, log } satisfies PartsReport));
    storeCompiled();
  }
  await channel.send({ type: 'ended', findings: [], cacheInputs: mayStay ? recorder.flush().log : undefined });
} while (mayStay);
