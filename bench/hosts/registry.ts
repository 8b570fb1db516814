import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { DEPRECATED, PACKAGES } from './log-projects.ts';

/** A package registry on loopback, so that npm really fetches and no network is needed. */
export async function startRegistry(scratch: string): Promise<AsyncDisposable & { url: string }> {
  mkdirSync(path.join(scratch, 'package'), { recursive: true });
  const tarballs = new Map(
    PACKAGES.map((name) => {
      writeFileSync(path.join(scratch, 'package/package.json'), JSON.stringify({ name, version: '1.0.0' }));
      return [name, execFileSync('tar', ['-czf', '-', 'package'], { cwd: scratch })];
    }),
  );
  const server = createServer((request, response) => {
    const [, name = '', tarball] = (request.url ?? '').split('/');
    if (!tarballs.has(name)) return void response.writeHead(404).end('{}');
    const deprecated = DEPRECATED.includes(name) ? `${name} is no longer kept up` : undefined;
    const version = { name, version: '1.0.0', deprecated, dist: { tarball: `${url}/${name}/-/${name}-1.0.0.tgz` } };
    const document = { name, 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } };
    response.end(tarball ? tarballs.get(name) : JSON.stringify(document));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, [Symbol.asyncDispose]: () => server[Symbol.asyncDispose]() };
}
