// Contents are in a real folder, so that git can read them. Times, inode numbers and the order of completions are simulated.
import fs from 'node:fs';
import path from 'node:path';
import { EPOCH_MS } from './scheduler.js';

const LONG_AGO_MS = EPOCH_MS - 86_400_000.5;
const CALL_MS = 0.01;
const READS = ['access', 'exists', 'read', 'readFile', 'readdir', 'readlink', 'realpath', 'fsync'];

const failure = (code, file) => Object.assign(new Error(`${code}: ${file}`), { code });
const isWithin = (file, folder) => file === folder || file.startsWith(folder + path.sep);
const exists = (file) => fs.lstatSync(file, { throwIfNoEntry: false }) !== undefined;

export class Disk {
  /** Called before each system call, which is as fine as the simulation interleaves. */
  onCall = () => {};
  #world;
  #stamps = new Map();
  #inodes = 0;
  #opened = new Map();
  #calls;

  constructor(world) {
    this.#world = world;
    const changing =
      (name, at = 0) =>
      (...given) =>
        this.#change(this.pathOf(given[at]), () => fs[`${name}Sync`](...given));
    const stating =
      (name) =>
      (file, ...rest) =>
        this.#restate(fs[`${name}Sync`](file, ...rest), this.pathOf(file));
    const named = (names, make) => Object.fromEntries(names.map((name) => [name, make(name)]));
    this.#calls = {
      ...named(READS, (name) => fs[`${name}Sync`]),
      ...named(['stat', 'lstat', 'fstat'], stating),
      ...named(['writeFile', 'appendFile', 'write', 'truncate', 'chmod', 'chown', 'utimes'], changing),
      ...named(['rm', 'rmdir', 'unlink'], changing),
      ...named(['copyFile', 'symlink'], (name) => changing(name, 1)),
      mkdir: (folder, options) => (exists(folder) ? fs.mkdirSync : changing('mkdir'))(folder, options),
      mkdtemp: (prefix) => this.#calls.mkdir(prefix + world.ids.hex(6), { recursive: true, mode: 0o700 }),
      rename: (from, to) => this.#rename(path.resolve(from), path.resolve(to)),
    };
  }

  pathOf(file) {
    return typeof file === 'number' ? this.#opened.get(file) : path.resolve(String(file));
  }

  /** `node:fs`, as one strand has it. */
  moduleFor(strand) {
    const { scheduler } = this.#world;
    const calls = { ...this.#calls, ...this.#descriptorsFor(strand) };
    const module = { constants: fs.constants, promises: { constants: fs.constants } };
    for (const [name, call] of Object.entries(calls)) {
      const now = (file, ...rest) => {
        scheduler.nowMs += CALL_MS;
        this.onCall(strand, name, this.pathOf(file));
        if (!strand.isAlive) throw failure('ESRCH', file);
        if (!isWithin(this.pathOf(file), '/proc')) return call(file, ...rest);
        // The machine's own processes are no part of the simulation.
        if (name === 'readdir') return [];
        throw failure('ENOENT', file);
      };
      const later = async (...given) => {
        await scheduler.sleep(strand, this.#world.latency('disk'), `${name} begins`);
        const [outcome] = await Promise.allSettled([(async () => now(...given))()]);
        await scheduler.sleep(strand, this.#world.latency('disk'), `${name} ends`);
        if (outcome.status === 'rejected') throw outcome.reason;
        return outcome.value;
      };
      module[`${name}Sync`] = Object.assign(now, { native: now });
      module.promises[name] = later;
      module[name] = (...given) => {
        const done = given.pop();
        void later(...given).then((value) => done(null, value), done);
      };
    }
    delete module.promises.open;
    return module;
  }

  #descriptorsFor(strand) {
    const handles = new Map();
    return {
      open: (file, flags = 'r', mode) => {
        const open = () => fs.openSync(file, flags, mode);
        const descriptor = /[wa]/.test(flags) ? this.#change(this.pathOf(file), open) : open();
        const handle = { what: `the open file ${path.basename(file)}`, close: () => fs.closeSync(descriptor) };
        this.#opened.set(descriptor, this.pathOf(file));
        strand.handles.add(handles.set(descriptor, handle).get(descriptor));
        return descriptor;
      },
      close: (descriptor) => {
        if (!strand.handles.delete(handles.get(descriptor))) throw failure('EBADF', descriptor);
        fs.closeSync(descriptor);
      },
    };
  }

  /** As in Linux, it moves in ticks and lags behind the clock. */
  get #fileClockMs() {
    const { scheduler, fileTickMs } = this.#world;
    return EPOCH_MS + Math.floor(scheduler.nowMs / fileTickMs) * fileTickMs - 0.25;
  }

  #stampOf(file, atMs = LONG_AGO_MS) {
    if (!this.#stamps.has(file))
      this.#stamps.set(file, { ino: ++this.#inodes, birthtimeMs: atMs, mtimeMs: atMs, ctimeMs: atMs, atimeMs: atMs });
    return this.#stamps.get(file);
  }

  #restate(stats, file) {
    return stats && Object.assign(stats, this.#stampOf(file));
  }

  #touch(file) {
    Object.assign(this.#stampOf(file), { mtimeMs: this.#fileClockMs, ctimeMs: this.#fileClockMs });
  }

  #takeStamps(folder) {
    const taken = [...this.#stamps].filter(([file]) => isWithin(file, folder));
    for (const [file] of taken) this.#stamps.delete(file);
    return taken;
  }

  #change(file, act) {
    if (!isWithin(file, this.#world.home)) throw failure('EROFS', file);
    const missing = [];
    for (let place = file; !exists(place); place = path.dirname(place)) missing.push(place);
    const result = act();
    if (exists(file)) {
      for (const made of missing) this.#stampOf(made, this.#fileClockMs);
      this.#touch(missing.length > 0 ? path.dirname(missing.at(-1)) : file);
    } else if (missing.length === 0) {
      this.#takeStamps(file);
      this.#touch(path.dirname(file));
    }
    return result;
  }

  #rename(from, to) {
    this.#stampOf(from);
    this.#change(to, () => fs.renameSync(from, to));
    this.#takeStamps(to);
    for (const [file, stamp] of this.#takeStamps(from)) this.#stamps.set(to + file.slice(from.length), stamp);
    this.#stampOf(to).ctimeMs = this.#fileClockMs;
    for (const file of [from, to]) this.#touch(path.dirname(file));
  }
}
