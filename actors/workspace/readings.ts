import { readdirSync, readFileSync, readlinkSync, realpathSync, type Dirent, type Stats } from 'node:fs';
import path from 'node:path';
import { ABSENT } from '../../machines/contracts/inputs.ts';
import { digest } from '../shared/digest.ts';
import { fromRoot, statOf } from '../shared/paths.ts';

export interface Reading {
  digest: string;
  /** When the digest last could have changed; 0 where only comparing it can tell. */
  changedAtMs: number;
}

/** The digest of what is there, and could not be read. */
export const UNREADABLE = 'unreadable';
export const NOTHING: Reading = { digest: ABSENT, changedAtMs: 0 };
const RESOLUTION_FIELDS = ['name', 'type', 'main', 'exports', 'imports'];

/** The path that a key's subject names. It is not normalized: `link/..` is not `.`. */
export function absolute(root: string, subject: string): string {
  return path.isAbsolute(subject) ? subject : `${root}${path.sep}${subject}`;
}

export function kindOf(entry: Stats | Dirent | undefined): string {
  if (!entry) return ABSENT;
  if (entry.isSymbolicLink()) return 'link';
  return entry.isFile() ? 'file' : entry.isDirectory() ? 'folder' : 'special';
}

export function entriesOf(folder: string): Dirent[] | undefined {
  try {
    return readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch {
    return undefined;
  }
}

/** Starts with the kind of thing that the path leads to. */
export function readPath(file: string): Reading {
  const stats = statOf(file, 'keep');
  if (!stats?.isSymbolicLink()) return { digest: kindOf(stats), changedAtMs: 0 };
  return { digest: `${kindOf(statOf(file))} ${digest(readlinkSync(file))}`, changedAtMs: stats.ctimeMs };
}

export function readStat(file: string): Reading {
  const stats = statOf(file);
  const reading = readPath(file);
  if (!stats?.isFile()) return reading;
  return { digest: `${reading.digest} ${stats.size} ${stats.mode}`, changedAtMs: stats.ctimeMs };
}

/** The project's own scripts count by their code, wherever they are checked out; here only by how they start. */
export function readStamp(root: string, file: string): Reading {
  const stats = statOf(file);
  if (stats?.isFile() && file.startsWith(root + path.sep)) {
    const [firstLine] = readFileSync(file, 'latin1').split('\n', 1);
    return { digest: digest(`${readPath(file).digest} ${stats.mode} ${firstLine}`), changedAtMs: stats.ctimeMs };
  }
  return stats ? { digest: `${stats.size} ${stats.mtimeMs} ${stats.ino}`, changedAtMs: stats.ctimeMs } : NOTHING;
}

/** Starts with the digest of the names alone, which is what the recorder notes. */
export function readDir(folder: string): Reading {
  const entries = entriesOf(folder);
  if (!entries) return NOTHING;
  const names = digest(entries.map(({ name }) => name).join('/'));
  const kinds = digest(entries.map(kindOf).join()).slice(0, 6);
  return { digest: `${names} ${kinds}`, changedAtMs: statOf(folder)?.ctimeMs ?? 0 };
}

export interface Folder {
  names: string[];
  hasLinks: boolean;
  /** From the root, with links resolved. */
  realPath: string;
}

export function readFolder(root: string, folder: string): Folder | undefined {
  const entries = entriesOf(folder);
  if (!entries) return undefined;
  const realPath = fromRoot(root, realpathSync.native(folder));
  return {
    names: entries.map(({ name }) => name),
    hasLinks: entries.some((entry) => entry.isSymbolicLink()),
    realPath,
  };
}

/** `src/a` stands for `a`, `a.ts`, `a.json` and so on, but not for `a.test.ts`. */
export function readStem(stem: string, folder: Folder | undefined): Reading {
  if (!folder) return NOTHING;
  const { dir, base } = path.parse(stem);
  const rivals = folder.names
    .filter((name) => name.startsWith(base) && /^(?:\.[^.]+)?$/.test(name.slice(base.length)))
    .map((name) => path.join(dir, name));
  const seen = rivals.map((rival) => `${path.basename(rival)} ${readPath(rival).digest}`);
  const bornAtMs = rivals.map((rival) => statOf(rival, 'keep')?.birthtimeMs ?? 0);
  return {
    digest: digest([folder.realPath, ...seen].join('/')),
    changedAtMs: Math.max(0, ...bornAtMs),
  };
}

export function readManifest(file: string): Reading {
  if (!statOf(file)?.isFile()) return NOTHING;
  const text = new TextDecoder().decode(readFileSync(file));
  const changedAtMs = statOf(file)?.ctimeMs ?? 0;
  try {
    const manifest = JSON.parse(text) as Record<string, unknown>;
    return { digest: digest(JSON.stringify(RESOLUTION_FIELDS.map((field) => manifest[field]))), changedAtMs };
  } catch {
    return { digest: digest(text), changedAtMs };
  }
}

export function readDotenv(file: string): Reading {
  const text = statOf(file)?.isFile() ? readFileSync(file, 'utf8') : '';
  return /VITE_|NODE_ENV|BROWSER/.test(text)
    ? { digest: digest(text), changedAtMs: statOf(file)?.ctimeMs ?? 0 }
    : NOTHING;
}
