import fs from 'node:fs';
import { isBuiltin } from 'node:module';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { parseSync } from 'oxc-parser';
import { globSync } from 'tinyglobby';
import { test } from 'uvu';
import * as assert from 'uvu/assert';

const ROOT = path.resolve(import.meta.dirname, '..');
const FILES = globSync('{runtime,actors,machines}/**/*.ts', { cwd: ROOT });
const read = (file) => fs.readFileSync(path.join(ROOT, file), 'utf8');

/** Type imports count too. A file of ours is named from the root. */
function importsOf(file) {
  const text = read(file);
  const { staticImports, staticExports, dynamicImports } = parseSync(file, text).module;
  const named = [...staticImports, ...staticExports.flatMap(({ entries }) => entries)];
  const computed = dynamicImports.map(({ moduleRequest: { start, end } }) => text.slice(start, end));
  return [
    ...named.flatMap(({ moduleRequest }) => moduleRequest?.value ?? []),
    ...computed.flatMap((source) => /^'(.*)'$/.exec(source)?.[1] ?? []),
  ].map((name) => {
    const isOurs = name.startsWith('.');
    return { from: file, to: isOurs ? path.posix.join(path.posix.dirname(file), name) : name, isOurs };
  });
}

const IMPORTS = FILES.flatMap(importsOf);

function assertImports(folder, isAllowed) {
  const imports = IMPORTS.filter(({ from }) => from.startsWith(folder));
  assert.ok(imports.length > 0, `${folder} imports nothing`);
  assert.equal(
    imports.filter((one) => !isAllowed(one)).map(({ from, to }) => `${from} imports ${to}`),
    [],
  );
}

test('imports flow from runtime to actors to machines', () => {
  assertImports('machines/', ({ to, isOurs }) => !isOurs || to.startsWith('machines/'));
  assertImports('actors/', ({ to, isOurs }) => !isOurs || /^(?:actors|machines)\//.test(to));
  assertImports('runtime/', ({ to, isOurs }) => !isOurs || /^(?:runtime\/|actors\/|machines\/|package\.json)/.test(to));
});

test('actors never import each other, and actors/shared imports none of them', () => {
  const actorOf = (file) => file.split('/')[1];
  assertImports(
    'actors/',
    ({ from, to }) => !to.startsWith('actors/') || [actorOf(from), 'shared'].includes(actorOf(to)),
  );
});

test('machines do no I/O', () => {
  const PURE = ['xstate', 'zod/mini', 'picomatch', 'node:path', 'node:util', 'node:crypto', 'stemmer'];
  assertImports('machines/', ({ to, isOurs }) => isOurs || PURE.includes(to));

  const AMBIENT = /^(?:process|console|fetch|require|performance|crypto|globalThis|set(?:Timeout|Interval|Immediate))$/;
  const uses = [];
  for (const file of FILES.filter((name) => name.startsWith('machines/'))) {
    JSON.stringify(parseSync(file, read(file)).program, (key, node) => {
      const isUsed = (key === 'object' || key === 'callee') && AMBIENT.test(node?.name);
      const name = node?.type === 'MemberExpression' && `${node.object.name}.${node.property.name}`;
      if (isUsed || name === 'Date.now' || name === 'Math.random' || /^random[A-Z]/.test(node?.imported?.name))
        uses.push(`${file} uses ${name || node.name}`);
      return typeof node === 'bigint' ? undefined : node;
    });
  }
  assert.equal(uses, []);
});

test('every chart is created by createChart, which records it', () => {
  const creators = FILES.filter((file) =>
    /\b(?:createActor|interpret|new Actor)\s*[(<]|\bcreateActor as\b/.test(read(file)),
  );
  assert.equal(creators, ['actors/shared/chart.ts']);
});

test('the recorder has no dependency', () => {
  const { metafile } = buildSync({
    absWorkingDir: ROOT,
    entryPoints: ['actors/verifier/recorder/preload.ts', 'actors/verifier/recorder/index.ts'],
    outdir: 'unwritten',
    bundle: true,
    platform: 'node',
    packages: 'external',
    metafile: true,
    write: false,
  });
  const needed = Object.values(metafile.outputs).flatMap(({ imports }) => imports.map((one) => one.path));
  assert.equal(
    needed.filter((name) => !isBuiltin(name)),
    [],
  );
});

test('the command reaches the product only through the public API', () => {
  const ALLOWED = /^(?:runtime\/(?:cli\/|index\.ts)|machines\/policy\/(?:wording|limits)\.ts|package\.json)/;
  assertImports('runtime/cli/', ({ to, isOurs }) => !isOurs || ALLOWED.test(to));
});

test.run();
