import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createSupervisor, openVisualizer } from '../dist/index.js';
import { CLI, withSample } from './support/sample.js';

const PATHS = ['/', '/main.js', '/style.css', '/icon.svg', '/charts.json', '/elk-worker.js', '/feed'];

/** Unlike `fetch`, this sends the Host and the path as they are given. */
async function ask(url, path, options = {}) {
  const { hostname, port } = new URL(url);
  const [response] = await once(http.request({ hostname, port, path, agent: false, ...options }).end(), 'response');
  const isEndless = response.headers['content-type']?.startsWith('text/event-stream');
  if (isEndless) response.destroy();
  return { status: response.statusCode, headers: response.headers, body: isEndless ? '' : await text(response) };
}

const withServer = (body) =>
  withSample(async (sample) => {
    const visualizer = await openVisualizer({ root: sample.root });
    try {
      await body(new URL(visualizer.url), sample);
    } finally {
      await visualizer.close();
    }
  });

const rejection = (promise) =>
  promise.then(
    () => assert.unreachable('it was accepted'),
    (error) => error,
  );

test(
  'every path needs the token, and every answer has the policy',
  withServer(async (url, { root }) => {
    const token = url.searchParams.get('token');
    const other = await openVisualizer({ root });
    await other.close();
    assert.is(url.hostname, '127.0.0.1');
    for (const path of PATHS) {
      const wrong = ['', '?token=', `?token=${token.slice(1)}`, `?token=${token}0`, new URL(other.url).search];
      for (const query of [...wrong, url.search]) {
        const { status, headers, body } = await ask(url, path + query);
        assert.is(status, query === url.search ? 200 : 403, path + query);
        assert.match(headers['content-security-policy'], /^default-src 'none';(?!.*(?:unsafe|\*|https?:|data:))/);
        assert.equal([headers['referrer-policy'], headers['access-control-allow-origin']], ['no-referrer', undefined]);
        if (status !== 200) assert.not.match(body, token);
      }
    }
  }),
);

test(
  'a foreign Host or Origin is refused, even with the token',
  withServer(async (url) => {
    const statusWith = async (headers) => (await ask(url, `/feed${url.search}`, { headers })).status;
    const local = `localhost:${url.port}`;
    for (const host of [`site.invalid:${url.port}`, `localhost.site.invalid:${url.port}`, '127.0.0.1', '127.0.0.1:1'])
      assert.is(await statusWith({ host }), 403, host);
    for (const origin of ['http://site.invalid', 'null', '', 'http://127.0.0.1:1', `https://${url.host}`])
      assert.is(await statusWith({ origin }), 403, origin);
    assert.is(await statusWith({ origin: url.origin }), 200);
    assert.is(await statusWith({ host: local, origin: `http://${local}` }), 200);
  }),
);

test(
  'it serves its own files, by GET, and nothing else',
  withServer(async (url) => {
    for (const path of ['/../cli.cjs', '/%2e%2e/cli.cjs', '//main.js', '/%', '/constructor'])
      assert.is((await ask(url, path + url.search)).status, 404, path);
    assert.is((await ask(url, `/${url.search}`, { method: 'POST' })).status, 405);
  }),
);

test(
  'bad options are refused by name',
  withServer(async (url, { root }) => {
    for (const [opening, cause] of [
      [() => openVisualizer({ root, port: Number(url.port) }), `Port ${url.port} cannot be used`],
      [() => openVisualizer({ root, port: 1.5 }), '"port" must be a whole number'],
      [() => openVisualizer({ root, host: 'localhost' }), 'there is no option "host"'],
      [() => openVisualizer({ root: `${root}/absent` }), 'is not a folder'],
      [() => createSupervisor({ root, inspect: true }), '"inspect" must be a function'],
    ]) {
      const { code, message } = await rejection(opening());
      assert.is(code, 'BAD_OPTION');
      assert.match(message, cause);
    }
  }),
);

test(
  'ues inspect prints its URL, takes a port, and stops on Ctrl-C',
  withSample(async (sample) => {
    const served = async (...flags) => {
      const child = spawn(process.execPath, [CLI, 'inspect', ...flags], { cwd: sample.root, env: sample.env });
      const line = String((await once(child.stdout, 'data'))[0]).trim();
      const url = new URL(flags.includes('--json') ? JSON.parse(line).url : line);
      const feed = await fetch(`${url.origin}/feed${url.search}`);
      const { value } = await feed.body.getReader().read();
      assert.is(Buffer.from(value).toString(), 'data: {"journals":[]}\n\n');
      child.kill('SIGINT');
      assert.equal(await once(child, 'exit'), [130, null]);
      return url;
    };
    const { port } = await served();
    assert.is((await served('--json', '--port', port)).port, port);
    const { code, stderr } = await sample.cli(['inspect', '--port', '70000']);
    assert.is(code, 3);
    assert.match(stderr, 'from 0 to 65535');
  }),
);

test.run();
