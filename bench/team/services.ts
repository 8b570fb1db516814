import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { createInterface } from 'node:readline';
import { runOrThrow, type Command, type Place } from '../shared/run-command.ts';

export interface Service extends AsyncDisposable {
  lines: string[];
}

/** Settles once the command has printed a line that says it is ready. */
export async function startService([program, ...args]: Command, place: Place, ready: RegExp): Promise<Service> {
  const child = spawn(program, args, { ...place, stdio: ['ignore', 'pipe', 'inherit'] });
  const stop = (): void => void child.kill();
  process.once('exit', stop);
  const exited = once(child, 'exit');
  const lines: string[] = [];
  await new Promise((resolve, reject) => {
    createInterface({ input: child.stdout }).on(
      'line',
      (line) => lines.push(line) && ready.test(line) && resolve(line),
    );
    exited.then(() => reject(new Error(`${program} ended:\n${lines.join('\n')}`)), reject);
  });
  return {
    lines,
    async [Symbol.asyncDispose]() {
      process.off('exit', stop);
      stop();
      await exited;
    },
  };
}

export interface TeamServer extends Service {
  variables: Record<string, string>;
  /** Figures of the server's `INFO`, by name. */
  figures(): Promise<(name: string) => number>;
}

/** A Redis server on loopback, with a new team key. */
export async function startServer(place: Place): Promise<TeamServer> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const port = String((probe.address() as AddressInfo).port);
  await once(probe.close(), 'close');
  const command = ['redis-server', '--bind', '127.0.0.1', '--port', port, '--save', ''] as const;
  return {
    ...(await startService(command, place, /Ready to accept/)),
    variables: { UES_REDIS_URL: `redis://127.0.0.1:${port}`, UES_TEAM_KEY: randomBytes(32).toString('base64') },
    async figures() {
      const { stdout } = await runOrThrow(['redis-cli', '-h', '127.0.0.1', '-p', port, 'info'], place);
      return (name) => Number(new RegExp(`^${name}:([\\d.]+)`, 'm').exec(stdout)?.[1]);
    },
  };
}
