import { execFileSync } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import fs from 'node:fs';
import { createSupervisor } from '../../dist/index.js';
import { MATH, spec, withSample } from './sample.js';

export const SOURCE = 'src/math.js';
export const TASK = 'Make add() in src/math.js faster';
export const breakAdd = (sample) => sample.replace(SOURCE, 'a + b', 'a - b');
export const mendAdd = (sample) => sample.replace(SOURCE, 'a - b', 'b + a');

/** Leaves one test, which never ends. Gives a way to wait for its next run. */
export function hangTests(sample) {
  // A socket would count as a service. A pipe tells just as well that a run has begun, and that it has gone.
  const pipe = `${sample.home}/pipe`;
  execFileSync('mkfifo', [pipe]);
  const nextRun = async () => ({ gone: (await fs.promises.open(pipe)).createReadStream().toArray() });
  const hangs = `add(); fs.openSync(${JSON.stringify(pipe)}, 'w'); await new Promise(() => setInterval(() => {}, 1000));`;
  sample.remove('test').write({ 'test/wait.test.js': spec("import { add } from '../src/math.js';", hangs) });
  return nextRun;
}

/** A test body that gets a committed sample, and a session in it. `rested` settles when background proof next comes to rest. */
export const withSession = (body, { files = {}, git = true, runner } = {}) =>
  withSample(
    async (sample) => {
      sample.write({ ...MATH, ...files });
      if (git) sample.commit();
      const states = new EventEmitter();
      const inspect = ({ type, snapshot }) => {
        if (type === '@xstate.snapshot' && snapshot.context?.isOwed !== undefined) states.emit(snapshot.value.open);
      };
      const supervisor = await createSupervisor({ root: sample.root, env: sample.env, inspect });
      const open = (env) => supervisor.openSession({ id: 'one', env: { ...sample.env, ...env } });
      // Background proof keeps no process alive.
      const alive = setInterval(() => {}, 60_000);
      try {
        await body({ sample, supervisor, open, session: await open(), rested: () => once(states, 'resting') });
      } finally {
        clearInterval(alive);
        await supervisor.close();
      }
    },
    runner,
    { git },
  );
