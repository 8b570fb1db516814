import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { progress } from '../shared/output.ts';
import { runOrThrow, shell } from '../shared/run-command.ts';
import { watchWithUes } from './contenders.ts';

export interface Endurance {
  /** Resident memory of the `ues watch` process, all threads, at even steps through the edits. */
  memory: { edits: number; rssBytes: number }[];
  /** CPU time in each of several windows in a row, from the last verdict on. */
  idle: { windowMs: number; cpuMs: number[] };
}

interface Usage {
  rssBytes: number;
  cpuMs: number;
}

const SAMPLES = 10;
/** The others change a function that no test runs. */
const EDITS_PER_TEST_RUN = 4;
/** V8 tidies its heaps for a while after the work has stopped. */
const IDLE_WINDOWS = 8;
const WINDOW_MS = 10_000;
const PROBE = `process.on('message', () => {
  const { user, system } = process.cpuUsage();
  process.send({ rssBytes: process.memoryUsage.rss(), cpuMs: (user + system) / 1000 });
});`;
const TEST =
  "import assert from 'node:assert';\nimport { test } from 'node:test';\nimport { used } from '../src/code.js';\ntest('counts', () => assert.ok(used() >= 0));\n";

function sourceAfter(edit: number): string {
  return `export function used() { return ${Math.floor(edit / EDITS_PER_TEST_RUN)}; }\nexport function unused() { return ${edit}; }\n`;
}

/** One watch of a small project, through many edits and then through none. */
export async function measureEndurance(cli: string, edits: number): Promise<Endurance> {
  const home = mkdtempSync(join(tmpdir(), 'ues-bench-watch-'));
  using _home = { [Symbol.dispose]: () => rmSync(home, { recursive: true, force: true }) };
  const place = { cwd: join(home, 'repo'), env: { PATH: process.env.PATH, HOME: home, GIT_CONFIG_SYSTEM: devNull } };
  const write = (file: string, text: string): void => writeFileSync(join(place.cwd, file), text);
  for (const folder of ['src', 'test']) mkdirSync(join(place.cwd, folder), { recursive: true });
  write('package.json', JSON.stringify({ type: 'module', scripts: { test: 'node --test' } }));
  write('src/code.js', sourceAfter(0));
  write('test/code.test.js', TEST);
  write('../probe.cjs', PROBE);
  await runOrThrow(
    shell('git init -q && git add -A && git -c user.name=bench -c user.email=bench@example.invalid commit -qm start'),
    place,
  );

  await using ues = watchWithUes(cli, place, ['--require', join(home, 'probe.cjs')]);
  async function usage(): Promise<Usage> {
    ues.process.child.send('usage');
    return (await once(ues.process.child, 'message'))[0] as Usage;
  }
  await ues.answer();
  progress(`a small project: ${edits} edits, then rest`);
  const memory: Endurance['memory'] = [];
  for (let edit = 1; edit <= edits; edit++) {
    write('src/code.js', sourceAfter(edit));
    const { hasPassed, filesRun } = await ues.answer();
    if (!hasPassed || filesRun !== Number(edit % EDITS_PER_TEST_RUN === 0))
      throw new Error(`Edit ${edit} got a wrong verdict.`);
    if (edit % Math.ceil(edits / SAMPLES) === 0) memory.push({ edits: edit, rssBytes: (await usage()).rssBytes });
  }
  const cpuMs: number[] = [];
  for (let before = await usage(); cpuMs.length < IDLE_WINDOWS;) {
    await sleep(WINDOW_MS);
    const now = await usage();
    cpuMs.push(now.cpuMs - before.cpuMs);
    before = now;
  }
  return { memory, idle: { windowMs: WINDOW_MS, cpuMs } };
}
