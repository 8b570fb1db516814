import type { Weakening } from '../../../machines/contracts/baseline.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { isWithin } from '../../../machines/policy/paths.ts';
import {
  isCode,
  isSetupFile,
  isSnapshotFile,
  isTestCode,
  mayHoldTests,
} from '../../../machines/policy/weakening-files.ts';
import { goneChecks, goneCheckWeakening, newFilters, testFilesOf } from '../../../machines/policy/weakening-gates.ts';
import { compareTests, newSuppressions, skipWeakening, type TestChanges } from '../../../machines/policy/weakening.ts';
import { listOf } from '../../../machines/policy/wording.ts';
import type { Proof } from './audit.ts';
import { baselineChecks, checksOf } from './checks.ts';
import { BaselineCopy, type BaselineSources } from './copy.ts';
import { measure } from './measure.ts';

export interface Compared {
  weakenings: Weakening[];
  notes: string[];
  /** The files whose content this rests on. Null if a new file anywhere could overturn it. */
  files: string[] | null;
}

function noteOf(heading: string, names: string[]): string[] {
  return names.length > 0 ? [`${heading}: ${listOf(names, LIMITS.namedTestChanges)}.`] : [];
}

/** Only a run of the baseline can tell whether it skipped these too. One that cannot be had counts against them. */
async function newSkips(
  copy: BaselineCopy,
  { statuses }: Proof,
  skips: TestChanges['unexplainedSkips'],
  edited: Set<string>,
): Promise<Weakening[]> {
  const keyOf = ({ file, test }: { file: string; test: string }): string => `${file} ${test.replaceAll(' > ', ' ')}`;
  const measured = new Set<string>();
  const skippedBefore = new Set<string>();
  for (const [ledger, { tests, units = [] }] of statuses) {
    const own = new Set(tests.skipped);
    const files = new Set(skips.filter(({ now }) => own.has(now)).map(({ before }) => before.file));
    const wanted = [...files].map(
      (file) => units.find((unit) => unit.files.includes(file)) ?? { id: file, files: [file], command: '' },
    );
    await measure(copy, ledger, [...new Set(wanted)].slice(0, LIMITS.baselineUnits), (unit, { skipped, findings }) => {
      if (findings.every(({ test, file }) => test !== file)) for (const file of unit.files) measured.add(file);
      for (const skip of skipped) skippedBefore.add(keyOf(skip));
    });
  }
  const isSetupEdited = [...edited].some(isSetupFile);
  return skips
    .filter(({ now, before }) =>
      measured.has(before.file) ? !skippedBefore.has(keyOf(before)) : isSetupEdited || edited.has(now.file),
    )
    .map(({ now }) => skipWeakening(now));
}

/** Asks what `compare` will ask, which leaves the answers' costly parts in the workspace's caches. */
export async function readAhead({ peers: { workspace }, tree }: BaselineSources, signal: AbortSignal): Promise<void> {
  const changes = await workspace.baselineChanges({ tree }, signal);
  const paths = changes ? [...changes.added, ...changes.modified, ...changes.deleted].filter(isCode) : [];
  if (paths.length > 0) await workspace.baselineVersions({ tree, paths }, signal);
}

/** Null if a file moved after it was proven. */
export async function compare(sources: BaselineSources, proof: Proof, signal: AbortSignal): Promise<Compared | null> {
  const { peers, tree } = sources;
  const changes = await peers.workspace.baselineChanges({ tree });
  if (!changes) return null;
  const { baselineFiles, added, modified, deleted } = changes;
  if (baselineFiles.length === 0) {
    return {
      weakenings: [],
      files: [],
      notes: ['Nothing in this folder is committed, so weakened tests cannot be detected. Commit the project to git.'],
    };
  }
  const statuses = new Map([...proof.statuses].map(([ledger, status]) => [ledger.sources.gate.name, status]));
  const now = checksOf(proof.plan, ({ name }) => statuses.get(name)?.units);
  const [inBaseline, isDeleted] = [new Set(baselineFiles), new Set(deleted)];
  const presentFiles = [...baselineFiles.filter((file) => !isDeleted.has(file)), ...added];
  const runsNow = testFilesOf(now, presentFiles);
  const edited = new Set([...added, ...modified, ...deleted]);
  const files = [
    ...new Set([...edited, ...runsNow, ...baselineFiles.filter((file) => mayHoldTests(file) || isSetupFile(file))]),
  ];
  if (edited.size === 0) return { weakenings: [], notes: [], files };

  const read = (paths: Iterable<string>): ReturnType<typeof peers.workspace.baselineVersions> =>
    peers.workspace.baselineVersions({ tree, paths: [...paths].filter(isCode) });
  const editedVersions = await read(new Set([...edited, ...[...runsNow].filter((file) => !inBaseline.has(file))]));
  if (!editedVersions) return null;
  await using copy = new BaselineCopy(sources, signal);
  const isSetupEdited = [...edited].some(isSetupFile);
  const lostItsPlace = editedVersions.some(({ path, before }) => before?.tests?.length && !runsNow.has(path));
  // A runner's configuration may import its patterns from anywhere.
  const hasUnlisted =
    now.some(({ files: listed, command }) => listed && !/^(?:node|tsx|borp) /.test(command)) &&
    baselineFiles.some(
      (file) => /[._](?:test|spec)\.[cm]?[jt]sx?$/.test(file) && mayHoldTests(file) && !runsNow.has(file),
    );
  const before =
    isSetupEdited || lostItsPlace || hasUnlisted || deleted.some(mayHoldTests) ? await baselineChecks(copy) : now;
  const ranBefore = new Set([...testFilesOf(before, baselineFiles)].filter((file) => inBaseline.has(file)));

  // A test can be skipped from afar by a filter, a configuration or a helper, but not by the code that it tests.
  const maySkip = isSetupEdited || [...edited].some((file) => isTestCode(file) && !runsNow.has(file));
  const skipped = [...statuses.values()]
    .flatMap(({ tests }) => tests.skipped)
    .filter(({ file }) => maySkip || edited.has(file));
  const isRead = new Set(editedVersions.map(({ path }) => path));
  const concerned = [...[...ranBefore].filter((file) => !runsNow.has(file)), ...skipped.map(({ file }) => file)];
  const otherVersions = await read(new Set(concerned.filter((file) => !isRead.has(file))));
  if (!otherVersions) return null;
  const versions = [...editedVersions, ...otherVersions];
  const runTogether = testFilesOf(
    now.filter((check) => !check.files),
    presentFiles,
  );
  const tests = compareTests({ versions, ranBefore, runsNow, runTogether, skipped });

  const gone = goneChecks(before, now, baselineFiles);
  const wentWithItsPackage = gone.filter(({ cwd }) => cwd !== '.' && !presentFiles.some((file) => isWithin(file, cwd)));
  return {
    // Code that seems to be removed may yet turn up in another file.
    files: tests.removedWithCode.length > 0 ? null : files,
    weakenings: [
      ...gone.filter((check) => !wentWithItsPackage.includes(check)).map(goneCheckWeakening),
      ...newFilters(before, now),
      ...tests.weakenings,
      ...(await newSkips(copy, proof, tests.unexplainedSkips, edited)),
    ],
    notes: [
      ...noteOf('Removed together with the code that they tested', [
        ...wentWithItsPackage.map(({ name }) => name),
        ...tests.removedWithCode,
      ]),
      ...noteOf('Edited expectations', tests.editedExpectations),
      ...noteOf('Refreshed snapshots', modified.filter(isSnapshotFile)),
      ...noteOf('New suppressions', newSuppressions(versions)),
      ...noteOf(
        'Not compared with the baseline, since ues cannot parse them',
        versions.filter(({ path, after }) => after?.tests === null && runsNow.has(path)).map(({ path }) => path),
      ),
    ],
  };
}
