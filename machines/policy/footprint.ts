import { posix } from 'node:path';
import { ABSENT, globKey, inputKey, type InputKind } from '../contracts/inputs.ts';
import type { Script } from '../contracts/outline.ts';
import type { RecordedEvent } from '../contracts/recording.ts';
import { folderOf, installedPackageOf, isKnownCache, isWithin } from './paths.ts';

/** Caches that transformers keep in the temporary folder, named by the content that they hold. */
const TRANSFORM_CACHE = /\/(?:tsx-[^/]+|jest_[^/]+|node-compile-cache|v8-compile-cache[^/]*)(?:\/|$)/;
const TEMP_SUFFIX_LENGTH = 6;
const MOST_LINK_HOPS = 8;

/** What the run saw of an input: that it was there or not, the start of its digest, or nothing to compare. */
export type Seen = boolean | string | null;

export interface Observed {
  /** Absolute; empty for what is not a path. */
  path: string;
  seen: Seen;
}

export interface Opaque {
  cause: string;
  tool: string | null;
}

/** It counts as opaque until its trace has been read. */
export interface Traced extends Opaque {
  trace: string;
  cwd: string;
}

export interface UsedModule {
  subject: string;
  path: string;
  found: boolean;
  scripts: Script[];
}

interface LoadedModule {
  found: boolean;
  loadedBy: Set<string>;
  coveredBy: Set<string>;
  scripts: Script[];
}

/** What a run was observed to depend on and to write, folded from the recorder's events. Paths are POSIX. */
export class Footprint {
  readonly inputs = new Map<string, Observed>();
  readonly writes = new Map<string, { before: string; replaces: boolean }>();
  /** The runner's main process, whose inputs are inputs of every test under it. */
  readonly runner: Footprint | undefined;
  /** The first file that was read, which in a Node process is its main script. */
  entry: string | undefined;
  /** The file that called `process.exit`. */
  exitCaller: string | undefined;
  /** Vite evaluated a module that is not the project's, and that imports others. */
  hasForeignImporter = false;
  readonly #root: string;
  readonly #modules = new Map<string, LoadedModule>();
  readonly #opaque = new Map<string, Opaque>();
  readonly #traced: Traced[] = [];
  readonly #tempPrefixes: string[] = [];
  readonly #links = new Map<string, string>();
  readonly #threads = { spawned: new Map<string, string>(), started: new Set<string>(), ended: new Set<string>() };
  readonly #addresses = { listen: new Set<string>(), connect: new Set<string>() };
  readonly #loadOrders: string[][] = [];
  readonly #manifestsNoted = new Set<string>();

  constructor(root: string, runner?: Footprint) {
    this.#root = root;
    this.runner = runner;
  }

  add(event: RecordedEvent): void {
    switch (event[0]) {
      case 'start':
        if (event[2] !== 'hooks') this.#threads.started.add(event[1]);
        return;
      case 'end':
        return void this.#threads.ended.add(event[1]);
      case 'spawn':
        return void this.#threads.spawned.set(event[1], event[2]);
      case 'exit':
        return void (this.exitCaller ??= event[1]);
      case 'foreign-importer':
        return void (this.hasForeignImporter = true);
      case 'load-order':
        return void this.#loadOrders.push(event[1]);
      case 'read':
        return this.#read(this.follow(event[1]), event[2]);
      case 'probe':
        return this.#depend('path', this.follow(event[1]), event[2]);
      case 'stat':
        return this.#depend('stat', this.follow(event[1]), event[2]);
      case 'list':
        return this.#depend('dir', this.follow(event[1]), event[2]);
      case 'manifest':
        return this.#depend(installedPackageOf(event[1]) ? 'file' : 'manifest', event[1], null);
      case 'stem':
      case 'dotenv':
        return this.#depend(event[0], event[1], null);
      case 'program':
        return this.#depend('stamp', event[1], null);
      case 'load':
        return void this.#load(event[1], event[2])?.loadedBy.add(event[3]);
      case 'script': {
        const [, path, thread, ran, quoted, emitted] = event;
        const module = this.#load(path, true);
        module?.coveredBy.add(thread);
        return void module?.scripts.push({ ran, quoted, emitted: emitted ?? undefined });
      }
      case 'write':
        return this.#write(this.follow(event[1]), event[2], event[3]);
      case 'glob':
        return this.addKey(globKey({ ...event[1], cwd: this.subjectOf('glob', event[1].cwd) }));
      case 'installed':
        for (const file of event[1]) this.#read(file, null);
        for (const folder of event[2]) this.#depend('dir', folder, null);
        return;
      case 'temp':
        return void this.#tempPrefixes.push(event[1]);
      case 'link':
        return void this.#links.set(event[1], event[2]);
      case 'env':
        return this.addKey(inputKey('env', event[1]));
      case 'listen':
      case 'connect':
        return void this.#addresses[event[0]].add(event[1]);
      case 'traced':
        return void this.#traced.push({ cause: event[1], tool: event[2], trace: event[3], cwd: event[4] });
      case 'opaque':
        return void this.#opaque.set(event[1], { cause: event[1], tool: event[2] });
    }
  }

  addKey(key: string, seen: Seen = null): void {
    this.inputs.set(key, { path: '', seen });
  }

  /** Each module, the runner's too, with its scripts. One that any thread loaded without coverage has none. */
  modules(): UsedModule[] {
    const { started, ended } = this.#threads;
    const allReported = [...started].every((thread) => ended.has(thread));
    const all = new Map(this.runner?.modules().map((module) => [module.path, module]));
    for (const [path, { found, loadedBy, coveredBy, scripts }] of this.#modules) {
      const earlier = all.get(path);
      const isCovered =
        scripts.length > 0 &&
        earlier?.scripts.length !== 0 &&
        [...loadedBy].every((thread) => (thread === 'hooks' ? allReported : coveredBy.has(thread)));
      all.set(path, {
        subject: this.subjectOf('file', path),
        path,
        found: earlier?.found ?? found,
        scripts: isCovered ? [...(earlier?.scripts ?? []), ...scripts] : [],
      });
    }
    return [...all.values()];
  }

  /** Undefined unless one worker loaded all the modules: another process or program may load them by its own rules. */
  loadOrder(): string[] | undefined {
    const others = this.#threads.spawned.size + this.#opaque.size + this.#traced.length;
    const [order, second] = this.#loadOrders;
    return second || others > 0 ? undefined : order?.map((path) => this.subjectOf('file', path));
  }

  opaque(): Opaque[] {
    return [...new Map([...this.traced(), ...this.#unseen()].map((opaque) => [opaque.cause, opaque])).values()];
  }

  traced(): Traced[] {
    return [...this.#traced, ...(this.runner?.traced() ?? [])];
  }

  /** Whether it ran other programs, and each of them has a trace. */
  get isTraced(): boolean {
    return this.traced().length > 0 && this.#unseen().length === 0;
  }

  get wasRecorded(): boolean {
    return this.#threads.started.size > 0;
  }

  /** Addresses that the run reached, but did not listen on. */
  services(): string[] {
    const all = this.runner ? [this, this.runner] : [this];
    const reached = all.flatMap((footprint) => [...footprint.#addresses.connect]);
    const isOwn = (address: string): boolean =>
      this.isScratch(address) || all.some((one) => one.#addresses.listen.has(address));
    return reached.filter((address) => !isOwn(address));
  }

  /** The folders in which the run made temporary ones. */
  scratchFolders(): string[] {
    return this.#tempPrefixes.map(folderOf);
  }

  isScratch(path: string): boolean {
    if (isKnownCache(path) || (!isWithin(path, this.#root) && TRANSFORM_CACHE.test(path))) return true;
    return this.#isTemporary(path) || (this.runner !== undefined && this.runner.#isTemporary(path));
  }

  /** From the root where the path moves with a checkout; otherwise absolute. */
  subjectOf(kind: InputKind, path: string): string {
    if (isWithin(path, this.#root)) return path.slice(this.#root.length + (this.#root.endsWith('/') ? 0 : 1)) || '.';
    const holder = folderOf(path).replace(/\/node_modules(?:\/@[^/]+)?$/, '') || '/';
    const isLookUpwards = (kind === 'path' || kind === 'manifest') && isWithin(this.#root, holder);
    return isLookUpwards ? posix.relative(this.#root, path) : path;
  }

  /** A link that the run made is an output, but what lies behind it is not. */
  follow(path: string, hops = 0): string {
    if (this.#links.size === 0 || hops >= MOST_LINK_HOPS) return path;
    for (const [link, target] of this.#links) {
      if (isWithin(path, link)) return this.follow(target + path.slice(link.length), hops + 1);
    }
    return path;
  }

  #unseen(): Opaque[] {
    const { spawned, started } = this.#threads;
    const unrecorded = [...spawned]
      .filter(([thread]) => !started.has(thread))
      .map(([, program]) => ({ cause: `${posix.basename(program)} ended unrecorded`, tool: null }));
    return [...this.#opaque.values(), ...unrecorded, ...(this.runner ? this.runner.#unseen() : [])];
  }

  #isTemporary(path: string): boolean {
    const isInside = (prefix: string): boolean =>
      path.startsWith(prefix) &&
      (path[prefix.length + TEMP_SUFFIX_LENGTH] ?? '/') === '/' &&
      path.length >= prefix.length + TEMP_SUFFIX_LENGTH;
    return this.#tempPrefixes.some(isInside);
  }

  #read(path: string, found: boolean | null): void {
    this.entry ??= path;
    this.#depend('file', path, found);
    if (found === null) this.#noteManifests(path);
  }

  #load(path: string, found: boolean): LoadedModule | undefined {
    this.entry ??= path;
    if (!this.#modules.has(path)) {
      if (this.#isOutput(path, found)) return undefined;
      this.#modules.set(path, { found, loadedBy: new Set(), coveredBy: new Set(), scripts: [] });
      this.#noteManifests(path);
    }
    return this.#modules.get(path);
  }

  /** Node reads package.json natively, to learn a module's type and what its imports mean. */
  #noteManifests(path: string): void {
    const last = installedPackageOf(path) ?? '/';
    for (let folder = folderOf(path); !this.#manifestsNoted.has(folder); folder = folderOf(folder)) {
      this.#manifestsNoted.add(folder);
      // An installed one is never edited for its scripts, and a file's digest is cached.
      this.#depend(last === '/' ? 'manifest' : 'file', `${folder === '/' ? '' : folder}/package.json`, null);
      if (folder === last || folder === this.#root) return;
    }
  }

  #depend(kind: InputKind, path: string, seen: Seen): void {
    const key = inputKey(kind, this.subjectOf(kind, path));
    if (this.inputs.has(key) || this.#isOutput(path, seen !== false)) return;
    // The folders above the root are there wherever the root is.
    if (kind === 'path' && isWithin(this.#root, path)) return;
    // What it found after adding to a file says nothing of what was there before.
    const before = this.writes.get(path)?.before;
    this.inputs.set(key, { path, seen: before !== undefined && seen === true ? before !== ABSENT : seen });
  }

  #write(path: string, before: string, replaces: boolean): void {
    const earlier = this.writes.get(path);
    if (this.isScratch(path)) return;
    this.writes.set(path, { before: earlier?.before ?? before, replaces: replaces || earlier?.replaces === true });
  }

  /** Written by this run before it was read, or found inside a folder that this run made. */
  #isOutput(path: string, found: boolean): boolean {
    if (this.isScratch(path)) return true;
    return this.#hasMade(path, found) || (this.runner !== undefined && this.runner.#hasMade(path, found));
  }

  #hasMade(path: string, found: boolean): boolean {
    if (this.writes.size === 0) return false;
    const write = this.writes.get(path);
    if (write) return write.replaces;
    for (let folder = folderOf(path); found && folder.length > 1; folder = folderOf(folder)) {
      if (this.writes.get(folder)?.before === ABSENT) return true;
    }
    return false;
  }
}
