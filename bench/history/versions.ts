import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { runOrThrow } from '../shared/run-command.ts';
import { applySplices, inertStatement, prependStatement, type Splice } from '../shared/source-file.ts';
import { listFiles, npmPlaceOf, unpack, type Checkout } from '../subjects/prepare.ts';
import { drawFunctions } from '../verify/edits.ts';
import type { HistorySubject } from './subjects.ts';

export type HistoryCheckout = Checkout<HistorySubject>;

/** The replayed files at one point in the history. */
export interface Version {
  name: string;
  files: Map<string, Buffer>;
}

/** Writes only what differs, since some peers go by timestamps. Returns how many files that was. */
export function checkOut({ cwd, subject }: HistoryCheckout, { files }: Version): number {
  const gone = listFiles(cwd, subject.replayed).filter((path) => !files.has(path));
  const changed = [...files].filter(
    ([path, bytes]) => !existsSync(join(cwd, path)) || !bytes.equals(readFileSync(join(cwd, path))),
  );
  for (const [path, bytes] of changed) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), bytes);
  }
  for (const path of gone) rmSync(join(cwd, path));
  return gone.length + changed.length;
}

async function download(checkout: HistoryCheckout, spec: string, only: RegExp): Promise<Version> {
  const { subject, scratch } = checkout;
  const cwd = mkdtempSync(join(scratch, 'version-'));
  await unpack(spec, { ...checkout, cwd }, scratch);
  const leftOut = new Set([
    ...listFiles(cwd, Object.keys(subject.leftOut)),
    ...listFiles(cwd, subject.tests).filter((path) => !only.test(path)),
  ]);
  const paths = listFiles(cwd, subject.replayed).filter((path) => !leftOut.has(path));
  const files = new Map(paths.map((path) => [path, readFileSync(join(cwd, path))]));
  rmSync(cwd, { recursive: true });
  return { name: spec, files };
}

/** One function after another gets a harmless statement. The edits pile up, as commits do. */
function seededEdits(checkout: HistoryCheckout, base: Version, steps: number, seed: number): Version[] {
  checkOut(checkout, base);
  const nextFunction = drawFunctions(checkout, seed);
  const splices = new Map<string, Splice[]>();
  const files = new Map(base.files);
  return Array.from({ length: steps }, (_, step) => {
    const site = nextFunction();
    const { path, text } = site.file;
    const all = [...(splices.get(path) ?? []), ...prependStatement(site, inertStatement(step))];
    splices.set(path, all);
    return { name: site.id, files: new Map(files.set(path, Buffer.from(applySplices(text, all)))) };
  });
}

/** The starting point, then one version for each step: the newest of the series, with none left out. */
export async function versionsOf(
  checkout: HistoryCheckout,
  { steps, seed, files }: { steps: number; seed: number; files: RegExp },
): Promise<Version[]> {
  const { package: newest, series } = checkout.subject;
  if (!series) {
    const base = await download(checkout, newest, files);
    return [base, ...seededEdits(checkout, base, steps, seed)];
  }
  const name = newest.slice(0, newest.lastIndexOf('@'));
  const { stdout } = await runOrThrow(['npm', 'view', name, 'versions', '--json'], npmPlaceOf(checkout));
  const specs = z
    .array(z.string())
    .parse(JSON.parse(stdout))
    .filter((version) => series.test(version))
    .map((version) => `${name}@${version}`);
  const last = specs.indexOf(newest);
  if (last < steps) throw new Error(`Only ${Math.max(last, 0)} steps lead up to ${newest}.`);
  const versions: Version[] = [];
  for (const spec of specs.slice(last - steps, last + 1)) versions.push(await download(checkout, spec, files));
  return versions;
}
