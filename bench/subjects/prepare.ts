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

/** Only npm gets the user's environment: it holds the registry settings. */
export function npmPlaceOf({ cwd }: Place): Place {
  return { cwd, env: process.env };
}

/** Unpacks an npm package, `name@version`, into the place's folder. */
export async function unpack(spec: string, place: Place, scratch: string): Promise<void> {
  const packed = await runOrThrow(['npm', 'pack', '--silent', '--pack-destination', scratch, spec], npmPlaceOf(place));
  await runOrThrow(
    ['tar', '-xzf', join(scratch, packed.stdout.trim()), '--strip-components=1', '--no-same-owner'],
    place,
  );
}

export async function commitAll(place: Place, message: string): Promise<void> {
  await runOrThrow(['git', 'init', '--quiet'], place);
  await runOrThrow(['git', 'add', '--all'], place);
  const settings = ['-c', 'user.name=bench', '-c', 'user.email=bench@example.invalid', '-c', 'gc.auto=0'];
  await runOrThrow(['git', ...settings, 'commit', '--quiet', '--allow-empty', '--message', message], place);
}

async function install(subject: Subject, place: Place, scratch: string): Promise<void> {
  const root = place.cwd;
  await unpack(subject.package, place, scratch);

  for (const path of listFiles(root, Object.keys(subject.leftOut))) rmSync(join(root, path));
  const addedFiles = { '.gitignore': 'node_modules\n', ...subject.addedFiles };
  for (const [path, text] of Object.entries(addedFiles)) writeFileSync(join(root, path), text);
  rewriteManifest(root, subject);
  await runOrThrow(
    ['npm', 'install', '--include=dev', '--ignore-scripts', '--legacy-peer-deps', '--no-audit'],
    npmPlaceOf(place),
  );

  await commitAll(place, subject.package);
}

/** Returns to the committed tree. Untouched files keep their timestamps. */
export async function restore(place: Place): Promise<void> {
  await runOrThrow(['git', 'reset', '--hard', '--quiet'], place);
  await runOrThrow(['git', 'clean', '-d', '--force', '--quiet'], place);
}

/** A cached folder, which `fill` makes unless the same recipe already has. Its scratch folder is emptied. */
export async function cached(
  name: string,
  recipe: unknown,
  fill: (place: Place, scratch: string) => Promise<void>,
): Promise<Place & { scratch: string }> {
  const folder = join(tmpdir(), `ues-bench-${userInfo().uid}`, name);
  const root = join(folder, 'repo');
  const scratch = join(folder, 'scratch');
  const place = { cwd: root, env: cleanEnvironment(root, scratch) };
  rmSync(scratch, { recursive: true, force: true });
  mkdirSync(scratch, { recursive: true, mode: 0o700 });

  // Written last, so an interrupted install is never taken for a finished one.
  const stampFile = join(folder, 'stamp');
  const stamp = createHash('sha256').update(JSON.stringify(recipe)).digest('hex');
  if (!existsSync(stampFile) || readFileSync(stampFile, 'utf8') !== stamp) {
    progress(`${name}: installing`);
    rmSync(stampFile, { force: true });
    rmSync(root, { recursive: true, force: true });
    mkdirSync(root);
    await fill(place, scratch);
    writeFileSync(stampFile, stamp);
  }
  return { ...place, scratch };
}

export function forgetState({ cwd }: Place): void {
  rmSync(join(cwd, '.git', 'ues'), { recursive: true, force: true });
}

/** Installs the subject unless the cache holds it, and hands it over unedited, with no ues state. */
export async function prepare<S extends Subject>(subject: S): Promise<Checkout<S>> {
  const recipe = [subject.package, subject.devDependencies, subject.testScript, subject.leftOut, subject.addedFiles];
  const place = await cached(subject.name, recipe, (empty, scratch) => install(subject, empty, scratch));
  await restore(place);
  forgetState(place);
  return { ...place, subject, testFiles: listFiles(place.cwd, subject.tests) };
}
