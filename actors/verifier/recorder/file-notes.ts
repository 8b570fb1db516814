import { existsSync, readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import type { DriverClaims } from '../../../machines/contracts/recording.ts';
import { installedPackageOf, isScriptFile, isSystemPath } from '../../../machines/policy/paths.ts';
import {
  fileSystemCaller,
  FINDS_TESTS,
  JEST_LOADER,
  JEST_RUNNER,
  loadEnvCaller,
  RUNNER,
  SEEKS_SETTINGS,
  TOOLCHAIN,
  TSX,
  VITE,
  type Frame,
} from './callers.ts';
import { digest } from './digest.ts';
import type { Recording } from './recording.ts';
import { cwd, readStart, realpathSync } from './unmocked.ts';

const [exists, list, stat] = [existsSync, readdirSync, statSync];
// oxlint-disable-next-line typescript/unbound-method -- none of them uses `this`
const { basename, dirname, join, resolve, sep } = path;
/** Its module loaders, and the search of `node --test`. */
const NODE_FINDS_FILES = /^node:internal\/(?:modules|test_runner)\//;
const NO_CALLER = /^(?:node:internal\/process\/task_queues)?$/;
const LARGEST_DIGESTED_BYTES = 4 * 1024 * 1024;
/** Loaders ask thousands of times, nearly always with such a path, and `resolve` is slow until it is hot. */
const IS_NORMAL = /^(?:\/[^/.][^/]*)+$/;
/** Node gives Windows long paths, as `\\?\C:\a` or `\\?\UNC\host\a`. */
const LONG_PATH = /^\\\\\?\\(?:UNC(\\))?/;
const CONFIGURATION = /(?:package|[jt]sconfig[^\\/]*)\.json$/;

export function isInstalled(file: string): boolean {
  return installedPackageOf(sep === '/' ? file : file.replaceAll(sep, '/')) !== undefined;
}

function isFolder(file: string): boolean {
  return exists(file) && stat(file).isDirectory();
}

/** A loader asks for a file by its real path, which differs in macOS's temporary folders, since they lie behind a link. */
function spellingsOf(file: string): Set<string> {
  const [folder, name] = file.endsWith(sep) ? [file, sep] : [dirname(file), basename(file)];
  return new Set(exists(folder) ? [file, join(realpathSync.native(folder), name)] : [file]);
}

/** Turns each use of a path into at most one event, with what was there at the time. */
export class FileNotes {
  /** Called before project code is first loaded. */
  onProjectModule: () => void = () => undefined;
  /** Set in a runner's main process once its driver declares each test's modules. */
  driverClaims: DriverClaims | undefined;
  /** Set while Vitest looks for test files, which its driver declares as patterns. */
  isFindingTests = false;
  /** A runner's caches. Each ends in a separator. */
  readonly ignoredFolders: string[];
  /** Set in a thread that records its test files in segments. */
  isSegmented = false;
  readonly #recording: Recording;

  constructor(recording: Recording) {
    this.#recording = recording;
    this.ignoredFolders = recording.settings.ignoredFolders ?? [];
  }

  ignore(folder: string): void {
    const prefix = join(folder, sep);
    if (!this.ignoredFolders.includes(prefix)) this.ignoredFolders.push(prefix);
  }

  /** The absolute path that an argument names, unless it is a descriptor or of no interest. */
  pathOf(argument: unknown): string | undefined {
    const text = ArrayBuffer.isView(argument) ? Buffer.from(argument as Uint8Array).toString() : argument;
    if (typeof text !== 'string') return undefined;
    if (text !== argument && text.includes('\uFFFD')) throw new Error('a path is not UTF-8');
    const file = IS_NORMAL.test(text) ? text : resolve(cwd(), text.replace(LONG_PATH, '$1$1'));
    const isOurs = file.startsWith(this.#recording.settings.stateFolder) || file.startsWith(__dirname);
    const isIgnored =
      this.ignoredFolders.length > 0 && this.ignoredFolders.some((folder) => (file + sep).startsWith(folder));
    // The driver declares the files that Vite loads variables from, since most of their lines reach no test.
    const isDeclared =
      this.#recording.settings.role === 'runner' && file.includes(`${sep}.env`) && loadEnvCaller() === 'toolchain';
    return isOurs || isIgnored || isDeclared || isSystemPath(file) ? undefined : file;
  }

  read(file: string): void {
    if (this.#recording.noted.has(`read ${file}`)) return;
    if (isInstalled(file)) {
      this.#recording.noted.add(`read ${file}`);
      return this.#recording.sendLater('read', file, null);
    }
    const caller = fileSystemCaller();
    const isModule = isScriptFile(file);
    if (isModule && this.#isJestLoading(caller.file)) {
      return this.#recording.isInSegment ? this.load(file) : undefined;
    }
    if (this.#isSearchForTests() || this.#isLeftToDriver(file, caller)) return;
    if (caller.file.startsWith('node:internal/modules/') || (isModule && TSX.test(caller.file))) return this.load(file);
    this.#recording.noted.add(`read ${file}`);
    this.#recording.send('read', file, exists(file));
  }

  load(file: string): void {
    this.onProjectModule();
    if (this.#isNew('load', file)) this.#recording.send('load', file, exists(file), this.#recording.settings.thread);
  }

  /** `stat` also tells a size and a mode, which matter unless a resolver is asking. */
  probe(file: string, kind: 'probe' | 'stat' = 'probe'): void {
    if (isInstalled(file)) return this.#listInstalled(dirname(file));
    if (this.#recording.noted.has(`${kind} ${file}`)) return;
    if (this.#isJestLookingAtModule(file) || this.#isSearchForTests()) return;
    const caller = kind === 'stat' || this.driverClaims ? fileSystemCaller().file : '';
    if (this.#isProbeLeftToDriver(file, caller)) return;
    // The search follows links with `fs.realpath`, whose later steps have no caller.
    if (this.isFindingTests && NO_CALLER.test(caller)) return;
    const isResolving = NODE_FINDS_FILES.test(caller) || TOOLCHAIN.test(caller) || SEEKS_SETTINGS.test(caller);
    // A folder has no size or mode that counts.
    const asked = isResolving || (kind === 'stat' && isFolder(file)) ? 'probe' : kind;
    // The way to our own files is no input.
    if (isResolving && kind === 'stat' && __dirname.startsWith(file + sep)) return;
    if (this.#isNew(asked, file)) this.#recording.sendInOrder(asked, file, exists(file));
  }

  /** A resolver's probe. In a folder that it finds, it goes on to read package.json out of our sight. */
  resolved(file: string, found: 'nothing' | 'file' | 'folder'): void {
    if (isInstalled(file)) this.#listInstalled(dirname(file));
    else if (this.#isNew('probe', file)) this.#recording.sendInOrder('probe', file, found !== 'nothing');
    if (found === 'folder' && this.#isNew('manifest', file))
      this.#recording.sendLater('manifest', join(file, 'package.json'));
  }

  list(folder: string): void {
    if (this.#isSearchForTests()) return;
    // Vitest 3 lists the root to look for two names, which its driver declares.
    if (fileSystemCaller().functionName === 'resolveWorkspaceConfigPath' || !this.#isNew('list', folder)) return;
    this.#recording.send('list', folder, isFolder(folder) ? digest(list(folder).sort().join('/')) : 'absent');
  }

  listAll(folder: string): void {
    this.list(folder);
    for (const entry of isFolder(folder) ? list(folder, { withFileTypes: true }) : []) {
      if (!entry.isFile()) this.listAll(join(folder, entry.name));
    }
  }

  /** For an operation that takes in a whole folder natively. */
  readAll(file: string): void {
    if (!isFolder(file)) return this.read(file);
    this.list(file);
    for (const entry of list(file, { withFileTypes: true })) {
      if (entry.isSymbolicLink()) this.read(join(file, entry.name));
      else this.readAll(join(file, entry.name));
    }
  }

  write(file: string, replaces: boolean): void {
    if (!this.#isNew(replaces ? 'replace' : 'alter', file)) return;
    const before = this.#contentOf(file);
    for (const spelling of spellingsOf(file)) this.#recording.send('write', spelling, before, replaces);
  }

  /** For a call that fails where the path is taken, and so leaves what is there an input. */
  create(file: string): void {
    this.probe(file);
    if (!exists(file)) this.write(file, true);
  }

  /** A copy into a folder that is there leaves its other entries as they are. */
  copyOnto(target: string, source: string): void {
    if (!isFolder(target) || !isFolder(source)) return this.write(target, true);
    for (const name of list(source)) this.copyOnto(join(target, name), join(source, name));
  }

  /** Only the outermost folder that is missing is new: the others come with it. */
  makeFolders(folder: string): void {
    if (exists(folder)) return;
    if (exists(dirname(folder))) this.write(folder, true);
    else this.makeFolders(dirname(folder));
  }

  link(file: string, target: string): void {
    this.write(file, true);
    this.#recording.send('link', file, resolve(dirname(file), target));
  }

  temp(prefix: string): void {
    for (const spelling of spellingsOf(prefix)) this.#recording.send('temp', spelling);
  }

  /** The segment that loads a module depends on it. The other files of the thread do not. */
  #isJestLookingAtModule(file: string): boolean {
    const isUnderJest = this.isSegmented || this.#recording.settings.transformsForRunner;
    if (!isUnderJest || this.#recording.isInSegment || !isScriptFile(file)) return false;
    return this.#isJestLoading(fileSystemCaller().file);
  }

  /** A worker reads its first test file's docblock before the first segment begins. */
  #isJestLoading(caller: string): boolean {
    if (this.isSegmented) return JEST_LOADER.test(caller);
    return this.#recording.settings.transformsForRunner === true && JEST_RUNNER.test(caller);
  }

  #contentOf(file: string): string {
    if (!exists(file)) return 'absent';
    const stats = stat(file);
    return stats.isFile() && stats.size <= LARGEST_DIGESTED_BYTES ? digest(readStart(file, stats.size)) : 'undigested';
  }

  /** Inside an installed package, one listing stands for all the probes of a folder. */
  #listInstalled(folder: string): void {
    if (this.#isNew('list', folder)) this.#recording.sendLater('list', folder, null);
  }

  #isNew(kind: string, file: string): boolean {
    const size = this.#recording.noted.size;
    return this.#recording.noted.add(`${kind} ${file}`).size > size;
  }

  #isSearchForTests(): boolean {
    return this.isFindingTests && FINDS_TESTS.test(fileSystemCaller().file);
  }

  /** A global setup or a plugin may start a Vite of its own, whose modules no worker evaluates. */
  #isLeftToDriver(file: string, { file: caller, functionName }: Frame): boolean {
    if (!this.driverClaims || !RUNNER.test(caller) || TSX.test(caller)) return false;
    const isData = file.endsWith('.json') && !CONFIGURATION.test(file);
    if (!isScriptFile(file) && !isData && functionName !== 'loadAndTransform') return false;
    const isExtendedTsconfig = isData && functionName?.startsWith('parseFile');
    return !VITE.test(caller) || isExtendedTsconfig || this.driverClaims.read(file, functionName);
  }

  /** What a resolver finds, it goes on to load. What it misses may appear, and shadow that. */
  #isProbeLeftToDriver(file: string, caller: string): boolean {
    if (!this.driverClaims || !TOOLCHAIN.test(caller) || TSX.test(caller)) return false;
    return !VITE.test(caller) || CONFIGURATION.test(file) || this.driverClaims.miss(file) || exists(file);
  }
}
