import fs from 'node:fs';
import Module from 'node:module';
import { dirname, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { FileNotes } from './file-notes.ts';
import { around, before, nativeBinding, type AnyFunction, type Patchable } from './patch.ts';
import type { Recording } from './recording.ts';

const { O_RDONLY, O_WRONLY, O_RDWR, O_TRUNC, O_EXCL, O_CREAT, COPYFILE_EXCL } = fs.constants;
const { apply } = Reflect;
const IS_FOLDER = 1;
/** Node 20's CommonJS loader took its own reference to `internalModuleStat` before we came. */
const HOLDS_OWN_STAT = process.versions.node.startsWith('20.');
/** A normal absolute path below the folder of a package. */
const INSIDE_PACKAGE = /^\/.*\/node_modules\/(?:@[^/]+\/)?[^@./][^/]*(?:\/(?!node_modules(?:\/|$))[^./][^/]*)+$/;
/** They take a descriptor, or a path that another call has noted. */
const UNINTERESTING = /^(?:f[a-z]+$|close$|read(?:Buffers)?$|write(?:Buffers?|String)$|statfs$|legacyMain)/;
/** Of the binding's classes, these take a descriptor or read no content. */
const PLAIN_CLASS = /^(?:FSReqCallback|FileHandle|StatWatcher)$/;
/** Where Node has these classes, the two functions took their references before we came. Each has a default flag. */
const JOBS_OF_CALLBACKS = [
  ['readFile', 'ReadFileJob', 'r'],
  ['writeFile', 'WriteFileJob', 'w'],
] as const;

type Note = (file: string, args: unknown[]) => void;

/** The bits of a flag such as `wx`, as far as they decide what is read and written. */
function bitsOf(flag: unknown): number {
  if (typeof flag !== 'string') return Number(flag);
  const access = flag.includes('+') ? O_RDWR : flag.includes('r') ? O_RDONLY : O_WRONLY;
  const creation = flag.includes('r') ? 0 : O_CREAT | (flag.includes('w') ? O_TRUNC : 0);
  return access | creation | (flag.includes('x') ? O_EXCL : 0);
}

function notesFor(notes: FileNotes): Record<string, Note> {
  const open: Note = (file, [, flags]) => {
    const mode = typeof flags === 'number' ? flags : 0;
    const replaces = (mode & (O_TRUNC | O_EXCL)) !== 0;
    if ((mode & O_WRONLY) === 0 && !replaces) notes.read(file);
    if ((mode & (O_WRONLY | O_RDWR)) === 0) return;
    notes.probe(mode & O_CREAT ? dirname(file) : file);
    if (mode & O_EXCL) notes.create(file);
    else notes.write(file, replaces);
  };
  const probe: Note = (file) => notes.probe(file);
  const stat: Note = (file) => notes.probe(file, 'stat');
  const alter: Note = (file) => {
    notes.probe(file);
    notes.write(file, false);
  };
  const remove: Note = (file) => {
    notes.probe(file);
    notes.write(file, true);
  };
  const copyTo = (file: string, destination: unknown, isExclusive: boolean): void => {
    notes.readAll(file);
    const target = notes.pathOf(destination);
    if (!target) return;
    notes.probe(dirname(target));
    if (isExclusive) notes.create(target);
    else notes.copyOnto(target, file);
  };
  const copy: Note = (file, args) => copyTo(file, args[1], false);
  return {
    open,
    openFileHandle: open,
    readFileUtf8: open,
    writeFileUtf8: (file, args) => open(file, args.slice(1)),
    ReadFileJob: open,
    WriteFileJob: open,
    readdir: (file) => notes.list(file),
    readdirRecursive: (file) => notes.listAll(file),
    access: (file, args) => notes.probe(file, args[1] ? 'stat' : 'probe'),
    mkdir: (file, args) => {
      if (args[2] === true) return notes.makeFolders(file);
      notes.probe(dirname(file));
      notes.create(file);
    },
    mkdtemp: (file, [prefix]) => {
      const namesFolder = String(prefix).endsWith(sep);
      notes.probe(namesFolder ? file : dirname(file));
      notes.temp(namesFolder ? file + sep : file.replace(/X{6}$/, ''));
    },
    rename: (file, args) => {
      copy(file, args);
      notes.write(file, true);
    },
    internalModuleReadJSON: () => undefined,
    getFormatOfExtensionlessFile: probe,
    existsSync: probe,
    realpath: probe,
    readlink: probe,
    cpSyncCheckPaths: probe,
    stat,
    lstat: stat,
    unlink: remove,
    rmdir: remove,
    rmSync: remove,
    copyFile: (file, args) => copyTo(file, args[1], (Number(args[2]) & COPYFILE_EXCL) !== 0),
    link: (file, args) => copyTo(file, args[1], true),
    cpSyncCopyDir: copy,
    CpDirJob: copy,
    cpSyncOverrideFile: copy,
    ...Object.fromEntries(['chmod', 'chown', 'lchown', 'utimes', 'lutimes'].map((name) => [name, alter])),
  };
}

export function recordFiles(recording: Recording, notes: FileNotes): void {
  const withPath = (argument: unknown, note: (file: string) => void): void => {
    if (recording.isMuted) return;
    recording.watch(() => {
      const file = notes.pathOf(argument instanceof URL ? fileURLToPath(argument) : argument);
      if (file !== undefined) note(file);
    });
  };
  const noteResolving = (owner: object, name: string): void =>
    around(owner, name, (proceed, args) => {
      const result = proceed(args);
      const found = result === IS_FOLDER ? 'folder' : Number(result) < 0 ? 'nothing' : 'file';
      withPath(args.at(-1), (file) => notes.resolved(file, found));
      return result;
    });

  const binding = nativeBinding('fs');
  const originals = { ...binding, _stat: (Module as unknown as Patchable)._stat };
  const known = notesFor(notes);
  for (const name of Object.keys(binding)) {
    if (UNINTERESTING.test(name) || PLAIN_CLASS.test(name) || name === 'internalModuleStat' || name === 'symlink')
      continue;
    // Node keeps its own references to classes, so no patch would see what a new one does.
    if (/^[A-Z]/.test(name) && !known[name] && typeof binding[name] === 'function')
      throw new Error(`it does not know this Node's ${name}`);
    // A call that a later Node adds is taken to read all that it is given.
    const note = known[name] ?? ((file: string): void => notes.readAll(file));
    before(binding, name, (args) => withPath(args[0], (file) => note(file, args)));
  }
  before(binding, 'symlink', ([target, link]) => withPath(link, (file) => notes.link(file, String(target))));
  noteResolving(binding, 'internalModuleStat');
  if (HOLDS_OWN_STAT) quietly(() => noteResolving(Module, '_stat'));

  skipInstalled(recording, binding, originals);

  for (const [name, job, byDefault] of JOBS_OF_CALLBACKS) {
    if (!(job in binding)) continue;
    before(fs, name, (args) => {
      const flag = (args.at(-2) as { flag?: unknown } | null)?.flag || byDefault;
      withPath(args[0], (file) => known[job]?.(file, [file, bitsOf(flag)]));
    });
  }

  // These do not pass through that binding.
  for (const [owner, name] of [
    [fs, 'opendir'],
    [fs, 'opendirSync'],
    [fs.promises, 'opendir'],
  ] as const) {
    before(owner, name, ([folder, options]) => {
      const isRecursive = (options as { recursive?: boolean } | undefined)?.recursive;
      withPath(folder, (file) => (isRecursive ? notes.listAll(file) : notes.list(file)));
    });
  }
  for (const name of ['openAsBlob', 'openAsBlobSync'])
    before(fs, name, ([blob]) => withPath(blob, (file) => notes.read(file)));
  before(fs, 'watch', ([watched]) => withPath(watched, (file) => notes.probe(file)));
  before(process, 'chdir', ([folder]) => withPath(folder, (file) => notes.probe(file)));
  before(process, 'loadEnvFile', ([envFile]) => withPath(envFile ?? '.env', (file) => notes.read(file)));
  for (const [index, flag] of process.execArgv.entries()) {
    const match =
      /^--(?:env-file(?:-if-exists)?|experimental-(?:config-file|package-map)|openssl-config|snapshot-blob)(?:=(.*))?$/.exec(
        flag,
      );
    if (match) withPath(match[1] ?? process.execArgv[index + 1], (file) => notes.read(file));
    if (flag === '--experimental-default-config-file') withPath('node.config.json', (file) => notes.read(file));
  }
  if (`${process.execArgv.join()} ${process.env.NODE_OPTIONS}`.includes('--localstorage-file'))
    recording.send('opaque', 'it keeps localStorage in a file', null);
}

/** Loaders make thousands of calls inside installed packages, in code too cold to afford the full treatment. */
function skipInstalled(recording: Recording, binding: Patchable, originals: Patchable): void {
  function shortCut(owner: Patchable, name: string, isRead: boolean): void {
    const [watched, original] = [owner[name], originals[name]] as [AnyFunction, AnyFunction];
    owner[name] = function (this: unknown, ...args: unknown[]): unknown {
      const file = args[0];
      const installed =
        typeof file === 'string' && !(isRead && args[1]) && INSIDE_PACKAGE.test(file) && recording.installed;
      if (!installed) return apply(watched, this, args);
      if (isRead) installed.files.add(file);
      else installed.folders.add(file.slice(0, file.lastIndexOf('/')));
      const result: unknown = apply(original, this, args);
      if (result === IS_FOLDER) installed.files.add(`${file}/package.json`);
      return result;
    };
  }
  for (const name of ['readFileUtf8', 'open', 'openFileHandle']) shortCut(binding, name, true);
  for (const name of ['internalModuleStat', 'lstat', 'stat']) shortCut(binding, name, false);
  if (HOLDS_OWN_STAT) quietly(() => shortCut(Module as unknown as Patchable, '_stat', false));
}

/** Setting `Module._stat` would print a warning into the project's output. */
function quietly(work: () => void): void {
  // oxlint-disable-next-line typescript/unbound-method -- put back as it was, never called
  const { emitWarning } = process;
  process.emitWarning = () => undefined;
  work();
  process.emitWarning = emitWarning;
}
