// A host program. It knows the public API, and nothing else.
import { Dice } from './dice.js';
import { Thread } from './threads.js';

const TASKS = ['Fix a typo in src/a.txt', 'Make src/b.js and src/c.txt agree with docs/style.txt', 'Totals are off'];
const ADVICE = {
  summary: 'A file is bad.',
  hypotheses: ['It was edited.'],
  recommendedApproach: ['Restore src/a.txt.'],
  risks: [],
  verificationSuggestions: ['Run the tests.'],
  confidence: 0.8,
};
const REQUEST = { evidenceRequests: [{ kind: 'diff', reason: 'To see it.' }] };

export class User {
  #world;
  #checkers;
  #nemesis;
  #dice;
  #supervisor;

  constructor(world, checkers, nemesis, name) {
    this.#world = world;
    this.#checkers = checkers;
    this.#nemesis = nemesis;
    this.#dice = new Dice(world.seed, name);
    this.host = new Thread(world, name);
  }

  /** Several callers at once. Some hosts close in the middle of it. */
  async work() {
    const dice = this.#dice;
    await this.#open();
    const callers = Array.from({ length: dice.integer(1, 3) }, async () => {
      for (let left = dice.integer(1, 3); left > 0; left--) {
        await this.#pause(1, 500);
        if (dice.chance(0.5)) this.#nemesis.edit();
        await dice.pick(this.#errands)();
      }
    });
    const closing = dice.chance(0.15) && this.#pause(10, 5000).then(() => this.#close());
    await Promise.all([...callers, closing]);
    if (!closing) return;
    await this.#pause(1000, 1000);
    this.#checkers.closed(this.host);
    await this.#open();
  }

  /** Once the faults have stopped. */
  async finish() {
    const checkers = this.#checkers;
    checkers.idle(this.host, await checkers.call('leases', () => this.#supervisor.leases()));
    checkers.calmVerdict(
      await checkers.verdict('verify', (options) => this.#supervisor.verify(options), {
        release: this.#dice.chance(0.3),
      }),
    );
    await this.#close();
    await this.#pause(1000, 1000);
    checkers.closed(this.host);
  }

  get #errands() {
    const [supervisor, checkers] = [this.#supervisor, this.#checkers];
    const verify = () => this.#verify('verify', supervisor);
    const task = () => this.#task();
    const question = this.#dice.pick(TASKS);
    const ask = () => this.#call('advisor.ask', (options) => supervisor.advisor.ask({ question, ...options }));
    const search = () => this.#call('search', (options) => supervisor.search({ query: question, ...options }));
    return [
      verify,
      verify,
      verify,
      verify,
      task,
      task,
      ask,
      search,
      () => checkers.call('why', () => supervisor.why()),
    ];
  }

  async #task() {
    const dice = this.#dice;
    const wish = { task: dice.pick(TASKS), ...(dice.chance(0.4) && { risk: 'high' }) };
    const run = await this.#call('startRun', (options) => this.#supervisor.startRun({ ...wish, ...options }));
    if (!run) return;
    const profiles = [run.budget.executionProfile];
    for (let turns = dice.integer(1, 2); turns > 0; turns--) {
      if (dice.chance(0.5)) await this.#call('run.context', (options) => run.context(options));
      const consulting = this.#call('run.consult', (options) => run.consult(options));
      if (dice.chance(0.7)) await consulting;
      this.#nemesis.edit();
      await Promise.all([this.#verify('run.verify', run), consulting]);
      profiles.push(run.budget.executionProfile);
    }
    this.#checkers.profiles(profiles);
    await this.#checkers.call('run.close', () => run.close());
  }

  #verify(name, verifier) {
    const dice = this.#dice;
    const limit = dice.chance(0.15) && { timeoutMs: Math.round(dice.spread(10, 5000)) };
    const options = { release: dice.chance(0.15), ...limit, signal: this.#signal() };
    return this.#checkers.verdict(
      options.release ? `${name} release` : name,
      (given) => verifier.verify(given),
      options,
    );
  }

  #call(name, make) {
    const signal = this.#signal();
    return this.#checkers.call(name, () => make({ signal }), signal);
  }

  #signal() {
    const controller = new AbortController();
    const abort = () => controller.abort(new Error('The caller gave up.'));
    if (this.#dice.chance(0.15))
      this.#world.scheduler.after(this.host, this.#dice.spread(1, 3000), 'ABORT', abort).unref();
    return controller.signal;
  }

  async #advise({ signal }) {
    const { scheduler } = this.#world;
    const done = this.#checkers.question(this.host, signal);
    const reply = this.#dice.pick([ADVICE, ADVICE, ADVICE, { ...ADVICE, ...REQUEST }, 'nonsense', undefined]);
    await new Promise((resolve) =>
      scheduler.after(this.host, this.#dice.spread(10, 40_000), 'advice', resolve).unref(),
    );
    done();
    if (!reply) throw new Error('The advisor is down.');
    return JSON.stringify(reply);
  }

  async #open() {
    const { createSupervisor } = await (this.host.program ?? this.host.load()).host();
    const settings = { advisorMode: this.#dice.pick(['auto', 'force']) };
    const options = { root: this.#world.project.root, settings, advisor: (question) => this.#advise(question) };
    this.#supervisor = await this.#checkers.call('createSupervisor', () => createSupervisor(options));
  }

  #close() {
    return this.#checkers.call('close', () => this.#supervisor.close());
  }

  #pause(leastMs, mostMs) {
    return this.#world.scheduler.sleep(this.host, this.#dice.spread(leastMs, mostMs), 'goes on');
  }
}
