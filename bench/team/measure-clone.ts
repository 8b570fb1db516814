import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { printTable, progress, seconds } from '../shared/output.ts';
import { runOrThrow } from '../shared/run-command.ts';
import { readReport, verifyCommand } from '../shared/ues.ts';
import { npmPlaceOf, prepare } from '../subjects/prepare.ts';
import type { Subject } from '../subjects/subject.ts';
import { startServer } from './services.ts';

/** A second clone, with its own install and home, verifies what the first has published. */
export async function measureClone(cli: string, folder: string, subject: Subject): Promise<object> {
  const first = await prepare(subject);
  await using server = await startServer(first);
  const env = { ...first.env, ...server.variables };
  const second = {
    cwd: join(folder, 'another', 'path', 'clone'),
    env: { ...env, PATH: process.env.PATH, HOME: folder },
  };
  progress(`${subject.name}: cloning and installing`);
  mkdirSync(second.cwd, { recursive: true });
  await runOrThrow(['git', 'clone', '--quiet', first.cwd, '.'], second);
  await runOrThrow(
    ['npm', 'ci', '--include=dev', '--ignore-scripts', '--legacy-peer-deps', '--no-audit'],
    npmPlaceOf(second),
  );

  progress(`${subject.name}: the first clone runs everything, and publishes`);
  const empty = await server.figures();
  const published = await runOrThrow(verifyCommand(cli), { ...first, env: { ...env, UES_TEAM_PUBLISH: '1' } });
  const serverBytes = (await server.figures())('used_memory') - empty('used_memory');
  progress(`${subject.name}: the second clone`);
  const reused = await runOrThrow(verifyCommand(cli), second);
  const why = await runOrThrow([process.execPath, cli, 'why', '--json'], second);
  const { tests } = JSON.parse(why.stdout) as { tests: { name: string; last: string; ranBecause: string[] }[] };
  const ran = tests.filter(({ last }) => last === 'ran').map(({ name, ranBecause }) => [name, ranBecause.join('; ')]);

  const clones = Object.entries({ first: published, second: reused }).map(([clone, run]) => {
    const report = readReport(run);
    return { clone, wallMs: run.wallMs, ran: report?.ran.length ?? 0, reused: report?.reused.length ?? 0 };
  });
  console.log(`${subject.package}; its receipts take ${(serverBytes / 1e6).toFixed(1)} MB on the server`);
  printTable([
    ['clone', 'time', 'ran', 'reused'],
    ...clones.map((one) => [one.clone, seconds(one.wallMs), one.ran, one.reused]),
  ]);
  console.log('What the second clone ran, and why');
  printTable(ran);
  return { subject: subject.package, clones, serverBytes, ran };
}
