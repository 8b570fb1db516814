import { hash } from 'node:crypto';
import { Checkers } from './checkers.js';
import { Dice } from './dice.js';
import { Nemesis } from './nemesis.js';
import { Strand } from './scheduler.js';
import { User } from './user.js';
import { World } from './world.js';

/** Past the longest stall, and the window in which an actor that kept dying is not restarted. */
const CALM_MS = 3 * 60_000;
const MOST_TASKS = 200_000;

async function play(world, checkers, nemesis) {
  const names = new Dice(world.seed, 'hosts').chance(0.2) ? ['one', 'two'] : ['host'];
  const users = names.map((name) => new User(world, checkers, nemesis, name));
  await Promise.all(users.map((user) => user.work()));
  nemesis.rest();
  await world.scheduler.sleep(new Strand('world'), CALM_MS, 'is calm');
  for (const user of users) await user.finish();
}

/** Plays one seed to its end, or to its first violation. Only one may be in play in a thread at a time. */
export async function simulate(program, seed) {
  const world = new World(program, seed);
  const { scheduler, violations } = world;
  const [checkers, nemesis] = [new Checkers(world), new Nemesis(world)];
  // In a real thread it would be fatal. What a dead one still throws is of no account.
  const onUncaught = (error) => {
    const { isAlive = true, name } = scheduler.current ?? {};
    if (isAlive) world.violate('nothing is thrown uncaught', `${name}: ${error?.stack ?? error}`);
  };
  const EVENTS = ['unhandledRejection', 'uncaughtException'];
  for (const event of EVENTS) process.on(event, onUncaught);
  try {
    let isOver = false;
    void play(world, checkers, nemesis).then(() => (isOver = true));
    await scheduler.run(() => {
      checkers.callsSettle(scheduler.trace.length > MOST_TASKS);
      if (isOver || violations.length > 0) return false;
      nemesis.betweenTasks();
      return true;
    });
    if (violations.length === 0) checkers.callsSettle(true);
  } finally {
    for (const event of EVENTS) process.off(event, onUncaught);
    world.dispose();
  }
  const { trace } = scheduler;
  const digest = hash('sha256', trace.join('\n')).slice(0, 12);
  return { violations, trace, digest, verdicts: checkers.verdicts, injected: nemesis.injected };
}
