import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { devNull, tmpdir, userInfo } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { progress } from '../shared/output.ts';
import { runOrThrow, type Place } from '../shared/run-command.ts';
import type { Subject } from './subject.ts';

/** A subject on disk. Its place gives every contender the same clean environment. */
export interface Checkout<S extends Subject = Subject> extends Place {
  subject: S;
  /** Outside the repository, and emptied for each session. */
  scratch: string;
  testFiles: string[];
}

export function listFiles(root: string, globs: readonly string[]): string[] {
  return globSync(globs, { cwd: root, ignore: ['node_modules/**', '.git/**'], expandDirectories: false }).sort();
}

function cleanEnvironment(root: string, scratch: string): NodeJS.ProcessEnv {
  return {
    PATH: [join(root, 'node_modules', '.bin'), dirname(process.execPath), process.env.PATH].join(delimiter),
    HOME: scratch,
    TMPDIR: scratch,
    GIT_CONFIG_SYSTEM: devNull,
  };
}

function rewriteManifest(root: string, { testScript, devDependencies }: Subject): void {
  const file = join(root, 'package.json');
  const manifest = JSON.parse(readFileSync(file, 'utf8')) as object;
  writeFileSync(file, `${JSON.stringify({ ...manifest, scripts: { test: testScript }, devDependencies }, null, 2)}\n`);
}

async function install(subject: Subject, place: Place, scratch: string): Promise<void> {
  const root = place.cwd;
  rmSync(root, { recursive: true, force: true });
  mkdirSync(root);
  // Only npm gets the user's environment: it holds the registry settings.
  const npmPlace = { cwd: root, env: process.env };
  const packed = await runOrThrow(
    ['npm', 'pack', '--silent', '--pack-destination', scratch, subject.package],
    npmPlace,
  );
  await runOrThrow(
    ['tar', '-xzf', join(scratch, packed.stdout.trim()), '--strip-components=1', '--no-same-owner'],
    place,
  );

  for (const path of listFiles(root, Object.keys(subject.leftOut))) rmSync(join(root, path));
  const addedFiles = { '.gitignore': 'node_modules\n', ...subject.addedFiles };
  for (const [path, text] of Object.entries(addedFiles)) writeFileSync(join(root, path), text);
  rewriteManifest(root, subject);
  await runOrThrow(
    ['npm', 'install', '--include=dev', '--ignore-scripts', '--legacy-peer-deps', '--no-audit'],
    npmPlace,
  );

  await runOrThrow(['git', 'init', '--quiet'], place);
  await runOrThrow(['git', 'add', '--all'], place);
  const author = ['-c', 'user.name=bench', '-c', 'user.email=bench@example.invalid'];
  await runOrThrow(['git', ...author, 'commit', '--quiet', '--message', subject.package], place);
}

/** Returns to the committed tree. Untouched files keep their timestamps. */
export async function restore(place: Place): Promise<void> {
  await runOrThrow(['git', 'reset', '--hard', '--quiet'], place);
  await runOrThrow(['git', 'clean', '-d', '--force', '--quiet'], place);
}

/** Installs the subject unless the cache holds it, and hands it over unedited, with no ues state. */
export async function prepare<S extends Subject>(subject: S): Promise<Checkout<S>> {
  const folder = join(tmpdir(), `ues-bench-${userInfo().uid}`, subject.name);
  const root = join(folder, 'repo');
  const scratch = join(folder, 'scratch');
  const place = { cwd: root, env: cleanEnvironment(root, scratch) };
  rmSync(scratch, { recursive: true, force: true });
  mkdirSync(scratch, { recursive: true, mode: 0o700 });

  // Written last, so an interrupted install is never taken for a finished one.
  const stampFile = join(folder, 'stamp');
  const recipe = [subject.package, subject.devDependencies, subject.testScript, subject.leftOut, subject.addedFiles];
  const stamp = createHash('sha256').update(JSON.stringify(recipe)).digest('hex');
  if (!existsSync(stampFile) || readFileSync(stampFile, 'utf8') !== stamp) {
    progress(`${subject.name}: installing ${subject.package}`);
    rmSync(stampFile, { force: true });
    await install(subject, place, scratch);
    writeFileSync(stampFile, stamp);
  }
  await restore(place);
  rmSync(join(root, '.git', 'ues'), { recursive: true, force: true });
  return { ...place, subject, scratch, testFiles: listFiles(root, subject.tests) };
}
