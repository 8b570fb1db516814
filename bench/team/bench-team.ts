import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { describeMachine, saveJson } from '../shared/output.ts';
import { timedSubjects } from '../subjects/timed-subjects.ts';
import { measureClone } from './measure-clone.ts';
import { measureWorkers } from './measure-workers.ts';

export interface TeamOptions {
  subject?: string;
  json?: string;
  cli: string;
}

export async function benchTeam({ subject: name, json, cli }: TeamOptions): Promise<void> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'ues-team-')));
  using _folder = { [Symbol.dispose]: () => rmSync(folder, { recursive: true, force: true }) };
  console.log(`${describeMachine()}\n`);
  const subject = timedSubjects.find((one) => one.name === name);
  saveJson(json, await (subject ? measureClone(resolve(cli), folder, subject) : measureWorkers(resolve(cli), folder)));
}
