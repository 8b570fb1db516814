import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { median } from '../shared/statistics.ts';

export interface HookTimings {
  /** Medians. Each run of a hook follows one of `node -e 0`. */
  idle: { event: string; ms: number; nodeMs: number }[];
  /** The stop after one edit: straight after it, and once background proof has finished. */
  gates: { when: string; ms: number; testsRun: number }[];
}

const MODULES = 12;
const POLL_MS = 250;

function projectIn(root: string, log: string): void {
  mkdirSync(path.join(root, 'test'), { recursive: true });
  const write = (file: string, text: string): void => writeFileSync(path.join(root, file), text);
  write('package.json', '{ "type": "module", "scripts": { "test": "node --test" } }');
  write('step.js', 'export const step = (n) => n + 1;\n');
  for (let at = 0; at < MODULES; at++) {
    const imports = "import assert from 'node:assert'; import fs from 'node:fs'; import test from 'node:test';";
    const body = `fs.appendFileSync(${JSON.stringify(log)}, '.'); assert.equal(step(${at}), ${at + 1});`;
    write(`test/${at}.test.js`, `${imports} import { step } from '../step.js';\ntest('steps', () => { ${body} });\n`);
  }
  const identity = ['-c', 'user.name=bench', '-c', 'user.email=bench@localhost'];
  for (const args of [['init'], ['add', '.'], ['commit', '--message=Start']])
    execFileSync('git', [...identity, ...args], { cwd: root, stdio: 'ignore' });
}

/** Claude Code's events, in a small project with a resident. A hook that says anything unexpected throws. */
export async function measureHooks(cli: string, runs: number): Promise<HookTimings> {
  const home = realpathSync(mkdtempSync(path.join(tmpdir(), 'ues-hooks-')));
  // The resident leaves when its project is deleted.
  await using _home = { [Symbol.asyncDispose]: () => rm(home, { recursive: true, maxRetries: 10 }) };
  const [root, log] = [path.join(home, 'project'), path.join(home, 'ran.log')];
  const env = { PATH: process.env.PATH, HOME: home, UES_SOCKET_FOLDER: path.join(home, 's') };
  projectIn(root, log);

  function node(args: string[], input = ''): { ms: number; stdout: string } {
    const startMs = performance.now();
    const stdout = execFileSync(process.execPath, args, { cwd: root, env, input, encoding: 'utf8', stdio: 'pipe' });
    return { ms: performance.now() - startMs, stdout };
  }
  function hook(event: string, fields: object, expected = /^$/): number {
    const payload = { session_id: 'bench', cwd: root, hook_event_name: event, ...fields };
    const { ms, stdout } = node([cli, 'hook', 'claude'], JSON.stringify(payload));
    if (!expected.test(stdout)) throw new Error(`${event} was answered with ${stdout}`);
    return ms;
  }
  const file = { tool_name: 'Edit', tool_input: { file_path: path.join(root, 'step.js') } };
  const shell = { tool_name: 'Bash', tool_input: { command: 'grep -rn step test | head -5' }, tool_response: {} };
  const events: [name: string, event: string, fields: object][] = [
    ['an event that is not wired', 'Notification', {}],
    ['before an edit', 'PreToolUse', file],
    ['before a shell command', 'PreToolUse', shell],
    ['after a shell command', 'PostToolUse', shell],
    ['a stop, with nothing changed', 'Stop', {}],
  ];

  node([cli, 'verify']);
  hook('UserPromptSubmit', { prompt: 'ok' });
  const idle = events.map(([name, event, fields]) => {
    const pairs = Array.from({ length: runs }, () => ({ nodeMs: node(['-e', '0']).ms, ms: hook(event, fields) }));
    return { event: name, ms: median(pairs.map(({ ms }) => ms)), nodeMs: median(pairs.map(({ nodeMs }) => nodeMs)) };
  });

  const testsRun = (): number => readFileSync(log, 'utf8').length;
  async function gate(when: string, body: string, waits: boolean): Promise<HookTimings['gates'][number]> {
    writeFileSync(log, '');
    writeFileSync(path.join(root, 'step.js'), `export const step = (n) => ${body};\n`);
    hook('PostToolUse', file);
    for (let polls = 0; waits && testsRun() < MODULES; polls++) {
      if (polls * POLL_MS > 60_000) throw new Error('Background proof did not run the tests.');
      await sleep(POLL_MS);
    }
    // This waits its turn behind the rest of the background proof, and runs nothing.
    if (waits) node([cli, 'status']);
    const before = testsRun();
    return { when, ms: hook('Stop', {}, /ues: PASS/), testsRun: testsRun() - before };
  }
  return {
    idle,
    gates: [await gate('at once', '1 + n', false), await gate('after background proof', 'n + 2 - 1', true)],
  };
}
