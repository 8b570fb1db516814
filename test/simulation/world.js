import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Dice } from './dice.js';
import { Disk } from './disk.js';
import { Processes } from './processes.js';
import { Project } from './project.js';
import { Scheduler } from './scheduler.js';

/** The least of each kind of delay, in milliseconds. */
const QUICKEST = { message: 0.05, disk: 0.05, git: 1, start: 5, work: 1 };

/** One machine, with one project on it. The seed decides what kind of machine, and all that happens on it. */
export class World {
  scheduler = new Scheduler();
  threads = [];
  servers = new Map();
  violations = [];

  constructor(program, seed) {
    const [dice, delays] = [new Dice(seed, 'machine'), new Dice(seed, 'delays')];
    // Each kind is slow in some worlds and quick in others, so that every pair of them races both ways.
    const slowest = Object.fromEntries(Object.keys(QUICKEST).map((kind) => [kind, dice.spread(2, 500)]));
    this.latency = (kind) => QUICKEST[kind] * delays.spread(1, slowest[kind]);
    this.program = program;
    this.seed = seed;
    this.ids = new Dice(seed, 'ids');
    this.cores = dice.integer(1, 3);
    this.fileTickMs = dice.pick([1, 4, 10]);
    this.home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'ues-simulation-')));
    fs.mkdirSync(path.join(this.home, 'tmp'));
    const PATH = [path.dirname(process.execPath), process.env.PATH].join(path.delimiter);
    this.env = { PATH, HOME: this.home, GIT_CONFIG_NOSYSTEM: '1' };
    this.disk = new Disk(this);
    this.processes = new Processes(this);
    this.project = new Project(this, dice.pick([[], [], ['lint'], ['build'], ['build', 'lint']]));
  }

  violate(property, detail) {
    const plain = detail.replaceAll(this.home, '~');
    this.scheduler.note(`VIOLATED ${property}: ${plain}`);
    this.violations.push({ property, detail: plain });
  }

  /** Recorded as well as thrown, since the code under test may catch it. */
  unsimulated(what) {
    this.violate('only what is simulated is used', `${what} is not simulated. Add it in test/simulation/.`);
    return new Error(`${what} is not simulated.`);
  }

  dispose() {
    for (const thread of this.threads) if (thread.isAlive) thread.end();
    fs.rmSync(this.home, { recursive: true, force: true });
  }
}
