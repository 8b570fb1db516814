import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { globSync } from 'tinyglobby';
import { LIMITS } from '../../machines/policy/limits.ts';
import { asRecord } from '../../machines/policy/scripts/project.ts';
import { DOTENV, secretsInFile } from '../../machines/policy/redaction/values.ts';
import { decodeText } from './encoding.ts';
import { statOf } from './paths.ts';
import { readText } from './read-text.ts';
import { signatureOf } from './signature.ts';
import { workspacePatterns } from './workspace-patterns.ts';

const MANIFESTS = ['package.json', 'pnpm-workspace.yaml'];

export interface DotenvSecrets {
  secrets: string[];
  /** Whether every file and folder that was looked at is as it was. */
  isCurrent(): boolean;
}

function stampOf(file: string): string {
  const stats = statOf(file);
  return stats ? signatureOf(stats) : '';
}

/** What cannot be read here cannot be read by the project's processes either. */
function orNothing<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** The root and the folders above it, up to the top of its git work tree if it is in one. */
function upToGitTop(root: string): string[] {
  const folders: string[] = [];
  for (let folder = root; folders.at(-1) !== folder; folder = path.dirname(folder)) {
    folders.push(folder);
    if (statOf(path.join(folder, '.git'))) return folders;
  }
  return [root];
}

/** Its workspace packages, the folders that hold those, and its own folders, such as `server/`. */
function foldersBelow(folder: string): string[] {
  const manifest = orNothing(() => [JSON.parse(readText(path.join(folder, 'package.json')) ?? '{}') as unknown]);
  const members = orNothing(() => workspacePatterns(folder, asRecord(manifest[0]))).filter((glob) => glob[0] !== '!');
  const options = { cwd: folder, absolute: true, onlyDirectories: true, expandDirectories: false };
  const globs = ['*', ...members, ...members.map((glob) => path.posix.dirname(glob))];
  return globSync(globs, { ...options, ignore: ['**/node_modules'] }).map((found) => path.resolve(found));
}

/** Empty where it cannot be read. */
export function readSavedText(file: string): string {
  const [bytes = Buffer.alloc(0)] = orNothing(() => (statOf(file)?.isFile() ? [readFileSync(file)] : []));
  return decodeText(bytes);
}

/** The secrets in the project's `.env*` files, whether or not git ignores them. */
export function readDotenvSecrets(root: string): DotenvSecrets {
  const stamps = new Map<string, string>();
  // Stamped before it is read, so that a change in between is seen next time.
  const watch = (file: string): string => {
    if (!stamps.has(file)) stamps.set(file, stampOf(file));
    return file;
  };
  const bases = upToGitTop(root).map(watch);
  for (const base of bases) for (const name of MANIFESTS) watch(path.join(base, name));
  const folders = new Set([...bases, ...bases.flatMap(foldersBelow).map(watch)]);
  const files = [...folders].flatMap((folder) =>
    orNothing(() => readdirSync(folder))
      .filter((name) => DOTENV.test(name))
      .map((name) => watch(path.join(folder, name))),
  );
  const secrets = files.flatMap((file) => {
    const stats = statOf(file);
    if (!stats?.isFile()) return [];
    if (stats.size > LIMITS.dotenvBytes) {
      throw new Error(`${file} is over ${LIMITS.dotenvBytes} bytes, too large to search for secrets.`);
    }
    return secretsInFile(path.basename(file), readSavedText(file));
  });
  return { secrets, isCurrent: () => [...stamps].every(([file, stamp]) => stampOf(file) === stamp) };
}
