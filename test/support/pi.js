// The real Pi, with this package installed as a user would, and a scripted model on loopback.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { event, replies } from './advisor-server.js';
import { npmEnvironment } from './environment.js';
import { IS_FULL } from './matrix.js';
import { installed, RUNNERS } from './runners.js';
import { commitWorkTree, PROJECT } from './work-tree.js';

const PI = path.join(installed('@earendil-works/pi-coding-agent'), 'dist/bundle/cli.js');
const NODE = RUNNERS.node24.node;
const PATH = [path.dirname(NODE), process.env.PATH].join(path.delimiter);
const run = promisify(execFile);

export const USAGE = { prompt_tokens: 900, completion_tokens: 100, total_tokens: 1000 };

function streamed(delta, finish, usage = USAGE) {
  const chunks = [{ choices: [{ delta }] }, { choices: [{ delta: {}, finish_reason: finish }], usage }];
  return replies.raw(`${chunks.map(event).join('')}data: [DONE]\n\n`, 200, { 'content-type': 'text/event-stream' });
}

/** Steps of the model's script. */
export const says = (content, usage) => streamed({ role: 'assistant', content }, 'stop', usage);
export const calls =
  (...wanted) =>
  (response, { body }) => {
    const tool_calls = wanted.map(([name, input], index) => ({
      index,
      id: `call_${body.messages.length}_${index}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    }));
    return streamed({ role: 'assistant', tool_calls }, 'tool_calls')(response);
  };

const textOf = ({ content }) => (Array.isArray(content) ? content.map((part) => part.text).join('') : (content ?? ''));

/** A request as the model saw it. `news` is what came after its own last answer. */
export function seen({ body: { model, messages, tools = [] } }) {
  const since = messages.findLastIndex(({ role }) => role === 'assistant');
  return {
    model,
    all: messages.map(textOf).join('\n'),
    news: messages
      .slice(since + 1)
      .filter(({ role }) => role === 'user' || role === 'tool')
      .map(textOf),
    tools: tools.map((tool) => tool.function.name),
  };
}

/** The work tree's present files, as a repository that git can clone over its plain HTTP protocol. */
async function publish(folder) {
  commitWorkTree(path.join(folder, 'ues/runtime.git'));
  const server = createServer(({ url }, response) =>
    fs.readFile(path.join(folder, new URL(url, 'http://host').pathname), (error, bytes) =>
      response.writeHead(error ? 404 : 200).end(bytes),
    ),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, url: `http://127.0.0.1:${server.address().port}/ues/runtime.git` };
}

export class Pi {
  folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'ues-pi-')));
  #env = { PATH, PI_CODING_AGENT_DIR: path.join(this.folder, 'agent'), PI_OFFLINE: '1' };

  /** From this folder as it is built, or in the full matrix from a git URL. */
  async install() {
    const { server, url } = IS_FULL ? await publish(this.folder) : {};
    const env = {
      npm_config_userconfig: path.join(os.homedir(), '.npmrc'),
      npm_config_cache: (await run('npm', ['config', 'get', 'cache'])).stdout.trim(),
      ...npmEnvironment(),
      ...this.#env,
      HOME: this.folder,
      // git must reach the repository directly.
      GIT_CONFIG_COUNT: '1',
      GIT_CONFIG_KEY_0: 'http.proxy',
      GIT_CONFIG_VALUE_0: '',
    };
    await run(NODE, [PI, 'install', url ? `git:${url}` : PROJECT], { cwd: this.folder, env }).finally(() =>
      server?.close(),
    );
  }

  /** Starts Pi in a sample, with `server` as its only provider. */
  start(sample, server, args, more = {}) {
    const models = ['worker', 'sage'].map((id) => ({ id, contextWindow: 200_000 }));
    const scripted = { baseUrl: server.url, api: 'openai-completions', apiKey: 'scripted', models };
    fs.writeFileSync(path.join(this.folder, 'agent/models.json'), JSON.stringify({ providers: { scripted } }));
    const env = { ...this.#env, HOME: sample.home, NODE_V8_COVERAGE: process.env.NODE_V8_COVERAGE, ...more };
    const child = spawn(NODE, [PI, '--no-session', '--model', 'scripted/worker', ...args], { cwd: sample.root, env });
    return { child, ended: once(child, 'close') };
  }

  /** Settles when `pi -p` has exited. */
  async print(sample, server, args, env) {
    const { child, ended } = this.start(sample, server, ['-p', ...args], env);
    child.stdin.end();
    const [[code], stdout, stderr] = await Promise.all([ended, text(child.stdout), text(child.stderr)]);
    return { code, stdout, stderr, requests: server.questions.map(seen) };
  }

  dispose() {
    fs.rmSync(this.folder, { recursive: true, force: true });
  }
}
