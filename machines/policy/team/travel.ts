// What may cross between machines. Paths are POSIX.
import { ABSENT, GlobQuery, splitKey, type InputKind } from '../../contracts/inputs.ts';
import { isSecretFile } from '../secret-files.ts';

/** What a digest of each kind tells. One of `content` lets its reader test guesses at a file; `machine` fits no other. */
const TELLS: Record<InputKind, 'content' | 'names' | 'variables' | 'machine'> = {
  file: 'content',
  stat: 'content',
  manifest: 'content',
  dotenv: 'content',
  stamp: 'content',
  path: 'names',
  dir: 'names',
  stem: 'names',
  glob: 'names',
  place: 'names',
  env: 'variables',
  tree: 'machine',
  summary: 'machine',
};

/** Whether the workspace can be asked about a key that came from outside. */
export function isTravellingKey(key: string): boolean {
  const [kind, subject] = splitKey(key);
  if (!Object.hasOwn(TELLS, kind) || TELLS[kind] === 'machine' || key.includes('\0')) return false;
  try {
    return kind !== 'glob' || GlobQuery.safeParse(JSON.parse(subject)).success;
  } catch {
    return false;
  }
}

/** The file whose content an input gives away, unless anyone can install that file. */
export function fileToldBy(key: string, digest: string): string | undefined {
  const [kind, subject] = splitKey(key);
  const isFile = digest !== ABSENT && !digest.startsWith('folder');
  return TELLS[kind] === 'content' && isFile && !/(?:^|\/)node_modules\//.test(subject) ? subject : undefined;
}

export function whyFileStays(file: string): string | undefined {
  return isSecretFile(file) ? `it reads ${file}, which may hold secrets` : undefined;
}

export function mayBeSettings(file: string): boolean {
  return (
    /\.(?:jsonc?|ya?ml|toml|ini|cfg|conf|properties|txt)$/i.test(file) && !/(?:package|[jt]sconfig)\.json$/.test(file)
  );
}

/** Whether a POSIX path stays inside a checkout, and out of its git folder, on every file system. */
export function isPathInTree(file: string): boolean {
  const isPlain = (name: string): boolean => !/^(?:\.git|git~\d+|)[. ]*$|[\\\0]/i.test(name.replaceAll(/\p{Cf}/gu, ''));
  return file.split('/').every(isPlain);
}
