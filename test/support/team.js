// A real Redis server on loopback, and clones of a sample that share it.
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { on, once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { Redis } from 'ioredis';
import { missingProgram } from './runners.js';
import { Sample } from './sample.js';

export const NO_REDIS = missingProgram('redis-server');

export const newKey = () => randomBytes(32).toString('base64url');

export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

export async function startRedis() {
  const probe = net.createServer();
  const port = await listen(probe);
  await once(probe.close(), 'close');
  const password = `p@ss/${randomBytes(9).toString('hex')}`;
  const options = ['--bind', '127.0.0.1', '--port', String(port), '--save', '', '--requirepass', password];
  const child = spawn('redis-server', options, { cwd: os.tmpdir(), stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  await lineOf(createInterface({ input: child.stdout }), /Ready to accept/);
  const url = `redis://:${encodeURIComponent(password)}@127.0.0.1:${port}`;
  const client = new Redis(url, { retryStrategy: null }).on('error', () => {});
  return {
    url,
    password,
    child,
    client,
    /** Variables for a team of its own. */
    newTeam: () => ({ UES_REDIS_URL: url, UES_TEAM_KEY: newKey() }),
    async stop() {
      process.off('exit', kill);
      client.disconnect();
      kill();
      await exited;
    },
  };
}

/** The next line that matches. */
export async function lineOf(lines, pattern) {
  const ended = new AbortController();
  lines.once('close', () => ended.abort(new Error(`The output ended before ${pattern}`)));
  for await (const [line] of on(lines, 'line', { signal: ended.signal })) if (pattern.test(line)) return line;
}

/** At another path and depth, with a home and a temporary folder of its own. It notes what it runs in the original's log. */
export function cloneOf(sample) {
  // Jest's receipts name the way from the root to its own packages, which are only linked into a sample.
  const deeper = sample.runner.family === 'jest' ? 0 : sample.root.split(path.sep).length;
  const clone = new Sample(sample.runner, { git: false, folder: `${'deep/'.repeat(deeper)}clone` });
  fs.rmSync(clone.root, { recursive: true });
  execFileSync('git', ['clone', '-q', sample.root, clone.root], { env: clone.env });
  for (const [name, folder] of Object.entries(sample.runner.packages)) clone.install(name, folder);
  clone.env = { ...sample.env, HOME: clone.home, PATH: `${sample.env.PATH}${path.delimiter}${clone.home}` };
  clone.env.TMPDIR = fs.mkdtempSync(path.join(clone.home, 'tmp'));
  clone.runLog = sample.runLog;
  return clone;
}

/** Every file below a folder, as one text. */
export function textBelow(folder) {
  return fs
    .readdirSync(folder, { recursive: true })
    .map((name) => path.join(folder, name))
    .filter((file) => fs.lstatSync(file).isFile())
    .map((file) => fs.readFileSync(file, 'latin1'))
    .join('\n');
}

export const notesOf = ({ notes }) => notes.join('\n');
