// What must hold, judged from outside: from the public API, the process table and the project's own history.

const PROFILES = ['FAST', 'BALANCED', 'DEEP'];
/** Longer than all that one seed can inject, and far shorter than the limits that would end a forgotten call. */
const LONGEST_CALL_MS = 20 * 60_000;
/** A caller must be ready for these. Anything else is a fault of ours. */
const REFUSALS = ['CLOSED', 'WORKER_DIED', 'RESTART_LIMIT', 'DEADLINE', 'ADVISOR_FAILED'];

export class Checkers {
  verdicts = {};
  #world;
  #calls = new Set();
  #started = [];
  #questions = new Set();

  constructor(world) {
    this.#world = world;
    world.processes.onStart = (started) => this.#processStarted(started);
  }

  /** Makes a call of the public API. Undefined where it is refused. */
  async call(name, make, signal) {
    const { scheduler } = this.#world;
    const call = { name, atMs: scheduler.nowMs };
    this.#calls.add(call);
    scheduler.note(`CALL ${name}`);
    try {
      const answer = await make();
      scheduler.note(`ANSWER ${name} ${answer?.verdict ?? answer?.outcome ?? ''}`);
      return answer;
    } catch (error) {
      scheduler.note(`REFUSAL ${name} ${error?.code}`);
      const isExpected = REFUSALS.includes(error?.code) || (signal?.aborted && error === signal.reason);
      this.#expect(isExpected, 'a call fails only for a stated cause', () => `${name}: ${error?.stack ?? error}`);
      return undefined;
    } finally {
      this.#calls.delete(call);
    }
  }

  /** A verdict must be true of the tree as it was at some one moment of the call. */
  async verdict(name, verify, options) {
    const { history, checks, root } = this.#world.project;
    const [since, earlier] = [history.length - 1, this.#started.length];
    const result = await this.call(name, () => verify(options), options.signal);
    if (!result) return undefined;
    const { verdict, reused, reasons } = result;
    const moments = history.slice(since);
    const about = () => `${name}: ${JSON.stringify(reasons)}`;
    this.verdicts[verdict] = (this.verdicts[verdict] ?? 0) + 1;
    this.#expect(verdict !== 'PASS' || moments.includes(true), 'no false PASS', about);
    this.#expect(verdict !== 'FAIL' || moments.includes(false), 'no false FAIL', about);
    const ran = this.#started.slice(earlier).flatMap(({ program, cwd }) => (cwd === root ? program.name : []));
    const isFresh = reused.length === 0 && checks.every((check) => ran.includes(check));
    this.#expect(!options.release || verdict !== 'PASS' || isFresh, 'a release runs everything', about);
    return result;
  }

  calmVerdict(result) {
    const truth = this.#world.project.history.at(-1) ? 'PASS' : 'FAIL';
    const about = () => `${truth} was due: ${result?.verdict} ${JSON.stringify(result?.reasons)}`;
    this.#expect(result?.verdict === truth, 'once the faults stop, the verdict is the truth', about);
  }

  profiles(seen) {
    const ranks = seen.map((profile) => PROFILES.indexOf(profile));
    const rises = ranks.every((rank, at) => rank >= (ranks[at - 1] ?? 0));
    this.#expect(rises, 'a profile never falls', () => seen.join(', '));
  }

  /** For as long as the advisor works on a question. */
  question(host, signal) {
    const others = [...this.#questions].filter((other) => other.host === host && !other.signal.aborted);
    this.#expect(others.length === 0, 'the advisor has one writer at most', () => host.name);
    const question = { host, signal };
    this.#questions.add(question);
    return () => this.#questions.delete(question);
  }

  idle(host, leases) {
    const kept = Object.entries(leases ?? { unknown: { held: 1 } }).filter(([, { held, waiting }]) => held || waiting);
    this.#expect(kept.length === 0, 'every lease is released', () => JSON.stringify(kept));
    const strays = [...this.#world.processes.live.values()].filter(
      (running) => running.isStray && running.host === host,
    );
    const left = [...this.#programsOf(host), ...strays].map(({ name }) => name);
    this.#expect(left.length === 0, 'no process outlives its verification', () => left.join(', '));
  }

  closed(host) {
    const { threads, processes, scheduler } = this.#world;
    const left = [
      ...threads.filter((thread) => thread.isAlive && thread.host === host && thread !== host).map(({ name }) => name),
      ...[...processes.live.values()].filter((running) => running.host === host).map(({ name }) => name),
      ...[...host.handles].map(({ what }) => what),
      ...scheduler.pending.filter((task) => task.strand === host && task.keepsAlive).map(({ label }) => `a ${label}`),
    ];
    this.#expect(left.length === 0, 'closing leaves nothing behind', () => left.join(', '));
  }

  /** With `isOver`, nothing more will happen. */
  callsSettle(isOver) {
    const [oldest] = this.#calls;
    const isLate = oldest && (isOver || this.#world.scheduler.nowMs - oldest.atMs > LONGEST_CALL_MS);
    this.#expect(!isLate, 'every call settles', () => oldest.name);
  }

  #programsOf(host) {
    return [...this.#world.processes.live.values()].filter((running) => running.program && running.host === host);
  }

  #processStarted(started) {
    this.#started.push(started);
    const all = this.#programsOf(started.host);
    const names = () => all.map(({ name }) => name).join(', ');
    this.#expect(all.length <= this.#world.cores, 'processes stay within the cores', names);
    const beside = all.filter(({ cwd }) => cwd === started.cwd);
    const overlaps = beside.length > 1 && beside.some(({ program }) => program.writesSources);
    this.#expect(!overlaps, 'a source write overlaps nothing', names);
  }

  #expect(holds, property, detail) {
    if (!holds) this.#world.violate(property, detail());
  }
}
