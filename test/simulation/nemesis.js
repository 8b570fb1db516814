import { Dice } from './dice.js';
import { Strand } from './scheduler.js';

const MOST_FAULTS = 12;
/** Long enough for one that nobody ends to be found still running. */
const HANG_MS = 5 * 60_000;

/** Injects faults between tasks, and between the system calls of one task. A seed leaves some kinds out, so the others go deeper. */
export class Nemesis {
  injected = {};
  #world;
  #dice;
  #person = new Strand('person');
  #files;
  #rates;
  #left;
  #lastLooks = [];

  constructor(world) {
    const dice = (this.#dice = new Dice(world.seed, 'faults'));
    const rate = (least, most) => (dice.chance(0.5) ? dice.spread(least, most) : 0);
    this.#world = world;
    this.#files = world.disk.moduleFor(this.#person);
    this.#left = dice.integer(1, MOST_FAULTS);
    this.#rates = {
      edit: rate(0.002, 0.03),
      crash: rate(0.001, 0.01),
      stall: rate(0.001, 0.005),
      kill: rate(0.005, 0.03),
      hang: rate(0.005, 0.03),
      editInCall: rate(0.01, 0.1),
      crashInCall: rate(0.001, 0.01),
    };
    world.disk.onCall = (strand, name, file) => this.#inCall(strand, name, file);
  }

  /** An edit that is the user's work, and no fault. */
  edit(justRead) {
    this.#world.project.edit(this.#dice, this.#files, justRead);
  }

  rest() {
    this.#left = 0;
  }

  betweenTasks() {
    const { threads, processes, scheduler } = this.#world;
    const workers = threads.filter((thread) => thread.isAlive && thread.host !== thread);
    const programs = [...processes.live.values()].filter(({ program }) => program);
    if (this.#strikes('edit')) this.edit();
    if (workers.length > 0 && this.#strikes('crash')) this.#crash(this.#dice.pick(workers), '');
    if (workers.length > 0 && this.#strikes('stall')) {
      const [thread, forMs] = [this.#dice.pick(workers), Math.round(this.#dice.spread(10, 60_000))];
      scheduler.note(`STALL ${thread.name} for ${forMs} ms`);
      thread.stalledUntilMs = scheduler.nowMs + forMs;
    }
    if (programs.length > 0 && this.#strikes('kill')) {
      const victim = this.#dice.pick(programs);
      scheduler.note(`KILL ${victim.name}`);
      victim.exit(null, 'SIGKILL');
    }
    if (programs.length > 0 && !this.injected.hang && this.#strikes('hang')) {
      const { name, strand } = this.#dice.pick(programs);
      scheduler.note(`HANG ${name}`);
      strand.stalledUntilMs = scheduler.nowMs + HANG_MS;
    }
  }

  #inCall(strand, name, file) {
    if (!strand.isAlive || !strand.host || strand.host === strand) return;
    const [, own] = /\/project\/((?:src|docs|test)\b.*)/.exec(file) ?? [];
    if (own && own !== this.#lastLooks[0]) this.#lastLooks = [own, this.#lastLooks[0]];
    if (own && this.#strikes('editInCall')) {
      this.#world.scheduler.note(`${strand.name}: is about to ${name} ${own}`);
      this.edit(this.#lastLooks[1]);
    }
    if (/^(?:write|append|rename|rm|mkdir|copy)/.test(name) && this.#strikes('crashInCall'))
      this.#crash(strand, `, before its ${name}`);
  }

  #crash(thread, when) {
    this.#world.scheduler.note(`CRASH ${thread.name}${when}`);
    thread.crash(new Error('it was made to crash'));
  }

  #strikes(kind) {
    if (this.#left === 0 || !this.#dice.chance(this.#rates[kind])) return false;
    this.#left--;
    this.injected[kind] = (this.injected[kind] ?? 0) + 1;
    return true;
  }
}
