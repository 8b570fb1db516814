// `node:child_process`. git is real, and runs to its end within one task. Every other program is the project's stand-in.
import { spawnSync } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { Strand } from './scheduler.js';

const FIRST_PID = 1000;
const LEAVES_A_STRAY = 0.3;

function pipe(onEnd = () => {}) {
  const stream = Object.assign(new EventEmitter(), { write() {}, unref() {}, end: onEnd });
  return stream;
}

export class Processes {
  /** Those that are running, by number. */
  live = new Map();
  /** Called as one of the project's programs starts. */
  onStart = () => {};
  #world;
  #lastPid = FIRST_PID;
  #system = new Strand('system');

  constructor(world) {
    this.#world = world;
  }

  /** `process.kill`. It reaches no real process. */
  signal(pid, signal) {
    const found = [...this.live].filter(([own, { group }]) => own === pid || group === -pid);
    if (found.length === 0) throw Object.assign(new Error('kill ESRCH'), { code: 'ESRCH' });
    if (signal !== 0) for (const [, { exit }] of found) exit(null, signal);
    return true;
  }

  moduleFor(thread) {
    return {
      spawn: (program, args, options) => this.#spawn(thread, [program, ...args], options),
      execFile: (program, args, options, done) => {
        if (program !== 'git') throw this.#world.unsimulated(`the program ${program}`);
        return { stdin: pipe((input) => thread.isAlive && this.#git(thread, args, { ...options, input }, done)) };
      },
    };
  }

  #git(thread, args, { signal, ...options }, done) {
    const { scheduler, latency } = this.#world;
    const name = `git ${args.find((word) => /^[a-z][a-z-]+$/.test(word))}`;
    scheduler.after(this.#system, latency('git'), name, () => {
      const input = options.input === undefined ? undefined : Buffer.from(options.input);
      const { status: code, stdout, stderr, error } = spawnSync('git', args, { ...options, input });
      scheduler.after(thread, latency('git'), `${name} ends`, () => {
        if (signal?.aborted) return done(new Error('The operation was aborted'), Buffer.of(), Buffer.of());
        const failed = code === 0 ? null : Object.assign(error ?? new Error(`${name} failed`), { code });
        done(failed, stdout ?? Buffer.of(), stderr ?? Buffer.of());
      });
    });
  }

  /** A server that a check forgot to stop. It ends only with its process group. */
  #strayOf({ name, host, group }) {
    const pid = ++this.#lastPid;
    this.live.set(pid, { name: `what ${name} started`, host, group, isStray: true, exit: () => this.live.delete(pid) });
  }

  #spawn(thread, argv, { cwd, env, stdio }) {
    const { scheduler, latency, disk, project } = this.#world;
    const pid = ++this.#lastPid;
    const program = project.programFor(argv);
    const strand = new Strand(`${program?.name ?? 'watchdog'} #${pid}`);
    const child = Object.assign(new EventEmitter(), { pid, stdio: [], stdin: pipe(), ref() {}, unref() {} });
    child.kill = (signal) => this.live.has(pid) && this.signal(pid, signal);
    const exit = (code, signal) => {
      strand.end();
      this.live.delete(pid);
      scheduler.after(thread, latency('message'), `${strand.name} exits: ${signal ?? code}`, () => {
        for (const type of ['exit', 'close']) child.emit(type, code, signal);
      });
    };
    const running = { name: strand.name, program, cwd, host: thread.host, group: pid, strand, exit };
    this.live.set(pid, running);
    if (!program) return child;
    if (this.#world.ids.chance(LEAVES_A_STRAY)) this.#strayOf(running);

    const steps = program.run({ fs: disk.moduleFor(strand), argv, cwd, env, log: disk.pathOf(stdio[1]) });
    const step = () => {
      const { done, value } = steps.next();
      if (done) exit(value, null);
      else scheduler.after(strand, latency('work'), value, step);
    };
    scheduler.after(strand, latency('start'), 'starts', step);
    this.onStart(running);
    return child;
  }
}
