// The examples of the README and of docs/, run as they are written, and the names that those pages use.
import { exec } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { transform } from 'esbuild';
import { parse } from 'jsonc-parser';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import * as library from '../dist/index.js';
import { SETTINGS } from '../machines/contracts/settings.ts';
import { SiteProfile } from '../machines/contracts/site-profile.ts';
import { startAdvisorServer } from './support/advisor-server.js';
import { fullOnly } from './support/matrix.js';
import { testUnless } from './support/runners.js';
import { CLI, MATH, Sample, withSample } from './support/sample.js';
import { newKey, NO_REDIS, startRedis } from './support/team.js';

const PROJECT = path.resolve(import.meta.dirname, '..');
const read = (file) => fs.readFileSync(path.join(PROJECT, file), 'utf8');
const docs = fs.readdirSync(path.join(PROJECT, 'docs')).filter((name) => name.endsWith('.md'));
const PAGES = ['README.md', ...docs.map((name) => `docs/${name}`)].map((page) => ({ page, text: read(page) }));
const FENCED = /^```(\w*)\n([^]*?)^```/gm;
const blocksIn = (...languages) =>
  PAGES.flatMap(({ page, text }) =>
    [...text.matchAll(FENCED)].flatMap(([, language, code]) => (languages.includes(language) ? { page, code } : [])),
  );
const SHELL_LINES = blocksIn('sh').flatMap(({ code }) => code.split('\n').map((line) => line.replace(/ +#.*/, '')));
const COMMAND_LINES = [...new Set(SHELL_LINES.filter((line) => /^(?:\w+=\S+ )*ues /.test(line)))];
/** These never end, need a window, or name a server of the reader's. Only their words are checked. */
const NOT_RUN = /ues (?:watch|inspect|worker|mcp|hook|advisor login)|_URL=/;

let sample;
let advisor;

test.before(async () => {
  advisor = await startAdvisorServer();
  sample = new Sample().write({ ...MATH, 'issue.md': 'Make add() faster' }).commit();
  sample.link('../bin/ues', CLI);
  for (const agent of ['claude', 'my-agent', 'AGENT'])
    fs.writeFileSync(sample.path(`../bin/${agent}`), '#!/bin/sh\necho Done.\n', { mode: 0o755 });
  Object.assign(sample.env, {
    PATH: [sample.path('../bin'), sample.env.PATH].join(path.delimiter),
    UES_ADVISOR_BASE_URL: advisor.url,
    UES_CHILD_AGENT: 'my-agent',
    UES_SOCKET_FOLDER: sample.path('../s'),
    UES_TEAM_KEY: newKey(),
  });
});
test.after(() => Promise.all([advisor.close(), sample.dispose()]));

fullOnly(test)('each command line of an example succeeds', async () => {
  const lines = COMMAND_LINES.filter((line) => !NOT_RUN.test(line));
  assert.ok(lines.includes('ues verify'));
  for (const line of lines) await promisify(exec)(line, { cwd: sample.root, env: sample.env });
});

/** Runs an example with the names that it takes for granted. Whatever root it names, it gets the sample's. */
async function play(code, env) {
  const { root } = sample;
  const opened = [];
  async function createSupervisor(options) {
    opened.push(await library.createSupervisor({ ...options, root, env }));
    return opened.at(-1);
  }
  const printed = new AbortController();
  const supervisor = await createSupervisor();
  const task = 'Tidy the code';
  const scope = {
    ...library,
    createSupervisor,
    startWorker: (options) => library.startWorker({ ...options, env }),
    console: { log: () => printed.abort() },
    signal: printed.signal,
    supervisor,
    other: supervisor,
    run: /\brun\./.test(code) && !code.includes('startRun') ? await supervisor.startRun({ task, env }) : undefined,
    root,
    cwd: root,
    folder: sample.path('../worker'),
    id: 'one',
    task,
    prompt: task,
    command: 'ls',
    continueWith: assert.unreachable,
  };
  const body = code.replace(/^import \{(.*)\} from 'ues-runtime';/, 'const {$1} = library;');
  const lowered = await transform(`async function example() {\n${body}\n}`, { loader: 'ts', target: 'node20' });
  try {
    // oxlint-disable-next-line typescript/no-implied-eval -- The text is this repository's own documentation.
    await new Function('library', ...Object.keys(scope), `${lowered.code} return example();`)(
      scope,
      ...Object.values(scope),
    );
  } catch (error) {
    // The watch's example has no other end.
    if (error !== printed.signal.reason) throw error;
  } finally {
    await Promise.all(opened.map((one) => one.close()));
  }
}

for (const { page, code } of blocksIn('js', 'ts').filter((block) => /\b(?:supervisor|run\.)/.test(block.code))) {
  const needsServer = code.includes('startWorker');
  testUnless(needsServer && NO_REDIS, test, `the program in ${page} runs`, async () => {
    const redis = needsServer ? await startRedis() : undefined;
    await play(code, { ...sample.env, ...redis?.newTeam() }).finally(() => redis?.stop());
  });
}

test(
  'each example of a settings file is valid',
  withSample(async (project) => {
    project.scripts({ build: 'tsc' });
    for (const { page, code } of blocksIn('json', 'jsonc')) {
      const errors = [];
      const value = parse(code, errors, { allowTrailingComma: true });
      assert.equal(errors, [], page);
      if ('newChatUrl' in value) SiteProfile.parse(value);
      else if ('gates' in value || 'coverage' in value) project.write({ 'ues.config.json': code });
      else if (!('mcp' in value || 'mcpServers' in value)) project.write({ '../.config/ues/settings.json': code });
      const supervisor = await library.createSupervisor({ root: project.root, env: project.env });
      const { problems } =
        'gates' in value ? await supervisor.verificationPlan({ env: project.env }) : { problems: [] };
      await supervisor.close();
      assert.equal([supervisor.notes, problems.filter(({ code: cause }) => cause === 'BAD_CONFIG')], [[], []], page);
    }
  }),
);

test('each command and flag that a page names exists', async () => {
  const quoted = PAGES.flatMap(({ text }) => text.replaceAll(FENCED, '').match(/(?<=`)ues [^`]+/g) ?? []);
  const helps = new Map();
  async function helpOf(words) {
    if (!helps.has(words.join())) helps.set(words.join(), (await sample.cli([...words, '--help'])).stdout);
    return helps.get(words.join());
  }
  for (const line of [...COMMAND_LINES, ...quoted]) {
    const [own] = line
      .slice(line.indexOf('ues '))
      .replaceAll(/"[^"]*"/g, 'TEXT')
      .split(' -- ');
    const command = [];
    for (const word of /^ues((?: [a-z]+)*)/.exec(own)[1].split(' ').slice(1)) {
      const [, commands] = (await helpOf(command)).split('\nCommands:');
      if (!commands) break;
      assert.match(commands, `\n  ${word} `, line);
      command.push(word);
    }
    for (const flag of own.match(/--[a-z-]+/g) ?? []) assert.match(await helpOf(command), `${flag} `, line);
  }
});

test('each variable that a page names is in the build, and each setting is on its page', () => {
  const bundle = fs.readFileSync(CLI.replace('cli.cjs', 'cli.bundle.cjs'), 'utf8');
  const named = new Set(PAGES.flatMap(({ text }) => text.match(/\bUES_[A-Z_\d]+\b/g) ?? []));
  assert.equal(
    [...named].filter((name) => !bundle.includes(name)),
    [],
  );
  for (const [name, { variable }] of Object.entries(SETTINGS))
    assert.match(read('docs/settings.md'), `| \`${name}\` | \`${variable}\` |`);
});

test('each link leads to a file, and to a heading in it', () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const broken = PAGES.flatMap(({ page, text }) =>
    [...text.replaceAll(FENCED, '').matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, name, anchor]) => {
      const file = name ? path.join(path.dirname(page), name) : page;
      const isThere = fs.existsSync(path.join(PROJECT, file));
      const leads =
        isThere &&
        (!anchor ||
          read(file)
            .match(/(?<=^#+ ).*/gm)
            .map(anchorOf)
            .includes(anchor));
      return leads ? [] : `${page}: ${link}`;
    }),
  );
  assert.equal(broken, []);
});

test.run();
