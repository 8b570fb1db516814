import * as z from 'zod/mini';
import { inputKey } from '../../../machines/contracts/inputs.ts';
import type { Unit } from '../../../machines/contracts/receipt.ts';
import type { Failure } from '../../../machines/contracts/verdict.ts';
import { statusOf } from '../../../machines/policy/failure-status.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { preparationOf } from '../../../machines/policy/preparation.ts';
import { isCode } from '../../../machines/policy/weakening-files.ts';
import { readRecord, writeRecord } from '../../shared/records.ts';
import { Evidence } from '../evidence.ts';
import { identityOf } from '../gate-identity.ts';
import type { GateLedger } from '../gate-ledger.ts';
import type { Workspace } from '../peers.ts';
import { BaselineCopy, type BaselineSources } from './copy.ts';
import { measure } from './measure.ts';
import { cacheFile } from './store.ts';

const COMPILES = /^(?:cargo|go|make) /;

interface FailedUnit {
  ledger: GateLedger;
  unit: Unit;
  failures: Failure[];
}

function failedUnits(ledgers: GateLedger[], failures: Failure[]): FailedUnit[] {
  return ledgers.flatMap((ledger) => {
    const units = (ledger.latestStatus?.units ?? []).filter((unit) => ledger.historyOf(unit).failedLast);
    const ownersOf = ({ file, gate }: Failure): Unit[] =>
      gate === ledger.sources.gate.name
        ? units.filter(({ files }) => (file ? files.includes(file) : files.length === 0))
        : [];
    // A file that fails in two projects of one runner cannot be told apart.
    const isOnlyOwner = (unit: Unit, [owner, other]: Unit[]): boolean => owner === unit && !other;
    return units
      .map((unit) => ({ ledger, unit, failures: failures.filter((failure) => isOnlyOwner(unit, ownersOf(failure))) }))
      .filter((failed) => failed.failures.length > 0);
  });
}

/** The workspace as it would be with the changed files put back, as far as their bytes tell. */
async function withoutChanges({ peers: { workspace }, tree }: BaselineSources, paths: string[]): Promise<Workspace> {
  const digests = await workspace.baselineDigests({ tree, paths });
  const old = new Map(paths.map((path, index) => [inputKey('file', path), digests[index]]));
  return {
    ...workspace,
    async observe({ keys }) {
      const seen = await workspace.observe({ keys });
      return { ...seen, digests: keys.map((key, index) => old.get(key) ?? seen.digests[index] ?? '') };
    },
    compareCode: async (modules) => modules.map(() => null),
  };
}

async function hasReceipt({ ledger: { sources }, unit }: FailedUnit, workspace: Workspace): Promise<boolean> {
  const receipts = sources.store.receipts(identityOf(sources.gate, sources.node, sources.root), unit.id);
  const [match] = await new Evidence({ ...sources, workspace }).match([receipts]);
  return match?.receipt !== undefined;
}

function mark(failures: Failure[], status: Failure['status']): void {
  for (const failure of failures) failure.status = status;
}

/** How long the builds before a gate took in the work tree. Undefined where it has none that a copy can run. */
function buildMsOf({ sources }: GateLedger, ledgers: GateLedger[]): number | undefined {
  const steps =
    preparationOf(
      sources.gate,
      ledgers.map((one) => one.sources.gate),
    ) ?? [];
  if (steps.length === 0) return undefined;
  const builds = ledgers.filter((one) => steps.includes(one.sources.gate));
  return builds.reduce((sum, one) => sum + (one.historyOf({ id: one.sources.gate.name }).durationMs ?? 0), 0);
}

/**
 * Sets the status of each failure that can be measured in about the time that it took to fail.
 * Only in a task, where the status decides whether the agent is sent back, is that worth a build of the baseline.
 */
export async function classify(
  sources: BaselineSources,
  ledgers: GateLedger[],
  failures: Failure[],
  signal: AbortSignal,
  isTask: boolean,
): Promise<void> {
  const changes = await sources.peers.workspace.baselineChanges({ tree: sources.tree });
  if (!changes) return;
  const changed = [...changes.added, ...changes.modified, ...changes.deleted];
  if (changed.length === 0) return mark(failures, 'already-failing');

  const added = new Set(changes.added);
  const isInNewFile = ({ file, location }: Failure): boolean =>
    added.has(file ?? (location && isCode(location.file) ? location.file : ''));
  mark(failures.filter(isInNewFile), 'new');
  const asItWas = await withoutChanges(sources, changed);
  const open: FailedUnit[] = [];
  const built = new Set<GateLedger>();
  let budgetMs = LIMITS.baselineFloorMs;
  for (const failed of failedUnits(
    ledgers,
    failures.filter(({ status }) => status === 'unknown'),
  )) {
    const { durationMs = 0, failure } = failed.ledger.historyOf(failed.unit);
    const buildMs = isTask && !built.has(failed.ledger) ? buildMsOf(failed.ledger, ledgers) : undefined;
    const costMs = durationMs + (buildMs ?? 0);
    // No inputs are kept of a failure that talked to a service, and the baseline's code must not talk to it.
    const isMeasurable = failure !== undefined && budgetMs + costMs <= LIMITS.baselineRunMs;
    if (await hasReceipt(failed, asItWas)) mark(failed.failures, 'new');
    else if (isMeasurable && open.length < LIMITS.baselineUnits) {
      open.push(failed);
      budgetMs += costMs;
      if (buildMs !== undefined) built.add(failed.ledger);
    }
  }

  // The work tree's build was warm and the copy's is cold, so it gets all the time there is: once for each baseline.
  const triedFile = cacheFile(sources.settings, 'cold-build', sources.tree);
  const buildsCold =
    open.some(({ ledger }) => COMPILES.test(ledger.sources.gate.command)) && !readRecord(triedFile, z.boolean());
  await using copy = new BaselineCopy(sources, signal, buildsCold ? LIMITS.baselineRunMs : budgetMs);
  const measureGate = (ledger: GateLedger): Promise<void> => {
    const own = open.filter((failed) => failed.ledger === ledger);
    return measure(
      copy,
      ledger,
      own.map(({ unit }) => unit),
      (unit, measurement) => {
        for (const failure of own.find((failed) => failed.unit.id === unit.id)?.failures ?? []) {
          failure.status = statusOf(failure, measurement, ledger.sources.gate.role === 'test');
        }
      },
      built.has(ledger),
    );
  };
  await Promise.allSettled(ledgers.filter((ledger) => !built.has(ledger)).map(measureGate));
  // A build changes the copy, so nothing runs beside it.
  for (const ledger of built) await measureGate(ledger).catch(() => undefined);
  if (buildsCold && !signal.aborted) writeRecord(triedFile, true);
}
