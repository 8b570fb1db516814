import { statfsSync, type Stats } from 'node:fs';
import path from 'node:path';
import { watch, type ChokidarOptions, type FSWatcher } from 'chokidar';
import { messageOf } from '../../machines/contracts/fault.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { isKnownCache } from '../../machines/policy/paths.ts';
import type { Settings } from '../shared/actor.ts';
import { toPosix } from '../shared/paths.ts';
import { entriesOf } from './readings.ts';
import { isNestedWorktree } from './tree.ts';
import { Hints } from './watcher-hints.ts';
import { headFiles, Places } from './watcher-places.ts';

/** Linux's numbers for the file systems on which another machine's writes bring no event. */
const SHARED_FILE_SYSTEMS = new Map([
  [0x01_02_19_97, '9p'],
  [0x69_69, 'NFS'],
  [0xff_53_4d_42, 'CIFS'],
  [0xfe_53_4d_42, 'SMB'],
  [0x78_6f_42_56, 'VirtualBox'],
]);
const LIMIT_REACHED: Record<string, string> = {
  ENOSPC: 'the system has no file watches left (raise fs.inotify.max_user_watches)',
  EMFILE: 'too many files are open (raise ulimit -n, or fs.inotify.max_user_instances)',
};

interface TreeWatch {
  watcher: FSWatcher;
  top: string;
  /** Since the last verdict or rescan. */
  events: number;
  onBlind: () => void;
}

/** Bulk that cannot add a test or a gate. The inputs in it are watched one folder at a time. */
function isPruned(folder: string): boolean {
  if (['.git', 'node_modules'].includes(path.basename(folder))) return true;
  try {
    const entries = entriesOf(folder) ?? [];
    return (
      entries.some(({ name }) => name === 'pyvenv.cfg' || name === 'CACHEDIR.TAG') || isNestedWorktree(folder, entries)
    );
  } catch {
    return false;
  }
}

/** Turns file events into hints. The workspace's chart decides which of its two watches are open. */
export class Watcher {
  readonly hints = new Hints();
  readonly #settings: Settings;
  readonly #topOfTree: () => Promise<string>;
  #places: Places;
  #inputs: { watcher?: FSWatcher; places?: Places; onBlind: () => void } | undefined;
  #tree: TreeWatch | undefined;
  #top: string;

  constructor(settings: Settings, topOfTree: () => Promise<string>) {
    this.#settings = settings;
    this.#topOfTree = topOfTree;
    this.#top = settings.root;
    this.#places = new Places(settings.root, [], []);
  }

  /** This and the next return what ends them. */
  watchTree(onBlind: () => void): () => void {
    const { root } = this.#settings;
    const shared = process.platform === 'linux' && SHARED_FILE_SYSTEMS.get(statfsSync(root).type >>> 0);
    if (shared) this.#goBlind(`the project is on a ${shared} mount, which may send no file events`, onBlind);
    this.#tree = this.#openTree(onBlind);
    return () => {
      void this.#tree?.watcher.close();
      this.#tree = undefined;
    };
  }

  watchInputs(onBlind: () => void): () => void {
    this.#inputs = { onBlind };
    return () => {
      void this.#inputs?.watcher?.close();
      this.#inputs = undefined;
    };
  }

  poll(): void {
    this.hints.add();
  }

  async follow(keys: string[]): Promise<void> {
    const { root, gitTop } = this.#settings;
    // A repository that git cannot read is the verifier's to report.
    const head = gitTop ? await headFiles(root).catch(() => []) : [];
    const places = (this.#places = new Places(root, keys, head));
    if (places.hasTree && this.#top === root) this.#top = await this.#topOfTree();
    const tree = this.#tree;
    // The system's queue overflows in silence, and a folder whose birth was lost in it would stay unwatched.
    if (tree && (tree.top !== this.#top || tree.events > LIMITS.watchFloodEvents)) {
      void tree.watcher.close();
      this.#tree = this.#openTree(tree.onBlind);
    } else if (tree) tree.events = 0;
    const inputs = this.#inputs;
    if (!inputs || inputs.places?.covers(places)) return;
    void inputs.watcher?.close();
    const ignored = (file: string): boolean => !places.folders.has(path.resolve(file));
    inputs.places = places;
    inputs.watcher = this.#open([...places.folders.keys()], { ignored, depth: 0 }, inputs.onBlind, (file) =>
      this.#places.names(file),
    );
  }

  #openTree(onBlind: () => void): TreeWatch {
    const top = this.#top;
    // Only folders are followed: a folder's raw events name the files in it.
    const ignored = (file: string, stats?: Stats): boolean =>
      path.resolve(file) !== top &&
      stats !== undefined &&
      (!stats.isDirectory() || isKnownCache(toPosix(file)) || isPruned(file));
    const matters = (file: string): boolean => !isKnownCache(toPosix(file)) && path.basename(file) !== '.git';
    const tree = {
      watcher: this.#open([top], { ignored, followSymlinks: false }, onBlind, matters),
      top,
      events: 0,
      onBlind,
    };
    // A new folder may have been filled before its watch began.
    tree.watcher.on('addDir', () => this.hints.add()).on('raw', () => tree.events++);
    return tree;
  }

  #open(
    folders: string[],
    options: ChokidarOptions,
    onBlind: () => void,
    matters: (file: string) => boolean,
  ): FSWatcher {
    const hint = (file: string): void => {
      if (matters(file)) this.hints.add(file, this.#places.names(file));
    };
    return (
      watch(folders, { ...options, ignoreInitial: true, atomic: false, ignorePermissionErrors: true })
        // Raw events come at once, and none is dropped as a repeat.
        .on('raw', (_type, name, details) => {
          const { watchedPath = '' } = details as { watchedPath?: string };
          if (name) hint(path.resolve(watchedPath, name));
          else this.hints.add();
        })
        // What changed before the watch began has brought no event.
        .on('ready', () => this.hints.add())
        .on('error', (error) => {
          const { code = '' } = error as NodeJS.ErrnoException;
          this.#goBlind(LIMIT_REACHED[code] ?? `the file watcher failed (${messageOf(error)})`, onBlind);
        })
    );
  }

  #goBlind(cause: string, onBlind: () => void): void {
    this.hints.polling ??= `Files are polled, which is slower and uses CPU while idle: ${cause}.`;
    onBlind();
  }
}
