// Receipts without a server. An archive is text: a heading, then one sealed bundle a line.
import { Fault } from '../../../machines/contracts/fault.ts';
import type { Environment } from '../../../machines/contracts/processes.ts';
import { Bundle, type Answer } from '../../../machines/contracts/team.ts';
import type { Exported, Imported, Part } from '../../../machines/contracts/verifier.ts';
import { readKey } from '../../../machines/policy/team/access.ts';
import { TEAM } from '../../../machines/policy/team/limits.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import type { Settings } from '../../shared/actor.ts';
import { AT } from '../../shared/team/addresses.ts';
import { Cipher } from '../../shared/team/cipher.ts';
import { tidyStateFolder } from '../../shared/housekeeping.ts';
import type { Workspace } from '../peers.ts';
import { withGates } from '../project.ts';
import { ReceiptStore } from '../receipt-store.ts';
import { bundleOf, failuresOf, SECRET_GATE, shelve } from './bundles.ts';
import { projectIdOf } from './project-id.ts';

const HEADING = 'ues-receipts-1';

function cipherFor(variables: Environment): Cipher {
  const read = readKey(variables);
  if ('problem' in read) throw new Fault('BAD_OPTION', read.problem);
  return new Cipher(read.key);
}

/** The receipts that are valid now. */
export function exportReceipts(
  settings: Settings,
  workspace: Workspace,
  { env, team }: { env: Environment; team: Environment },
): Promise<Exported> {
  const [cipher, address] = [cipherFor(team), AT.archive(projectIdOf(settings))];
  return withGates(settings, workspace, { env }, async ({ ledgers }) => {
    const exported: Exported = { archive: `${HEADING}\n`, receipts: 0, withheld: [] };
    for (const ledger of ledgers) {
      const bundle = await bundleOf(ledger, env);
      if (bundle) exported.archive += `${cipher.seal(address, bundle).toString('base64')}\n`;
      for (const parcel of bundle?.parcels ?? [{ unit: ledger.sources.gate.name, withheld: SECRET_GATE }]) {
        if ('withheld' in parcel) exported.withheld.push({ name: parcel.unit, because: parcel.withheld });
        else exported.receipts++;
      }
    }
    return exported;
  });
}

export function importReceipts(
  settings: Settings,
  { archive, env, team }: { archive: string; env: Environment; team: Environment },
): Imported {
  const [cipher, address] = [cipherFor(team), AT.archive(projectIdOf(settings))];
  if (archive.length > LIMITS.archiveChars)
    throw new Fault('BAD_OPTION', `An archive of receipts has at most ${LIMITS.archiveChars} characters.`);
  const [heading, ...lines] = archive.trim().split(/\s+/, TEAM.archiveParts + 2);
  if (heading !== HEADING) throw new Fault('BAD_OPTION', 'This is not what "ues receipts export" writes.');
  if (lines.length > TEAM.archiveParts)
    throw new Fault('BAD_OPTION', `An archive of receipts has at most ${TEAM.archiveParts} parts.`);
  const store = new ReceiptStore(settings.stateFolder);
  const imported: Imported = { receipts: 0, refused: 0 };
  for (const line of lines) {
    const bundle = cipher.open(address, Buffer.from(line, 'base64'), Bundle);
    if (bundle) imported.receipts += shelve({ store, root: settings.root, env }, bundle);
    else imported.refused++;
  }
  tidyStateFolder(settings.stateFolder);
  return imported;
}

/** What a worker has to say of a job's units, once they have run. */
function answerFor(
  settings: Settings,
  workspace: Workspace,
  request: { env: Environment; part: Part },
): Promise<Answer> {
  return withGates(settings, workspace, request, async ({ ledgers }) => {
    const ledger = ledgers.find(({ sources }) => sources.gate.name === request.part.gate);
    if (!ledger) return { failed: [], problem: 'it found no such gate' };
    const bundle = await bundleOf(ledger, request.env);
    const failed = ledger.unproven.filter((unit) => ledger.historyOf(unit).failedLast);
    if (!bundle) return { failed: failed.map(({ id }) => id), problem: SECRET_GATE };
    return { bundle, failed: failed.map(({ id }) => id), failures: await failuresOf(ledger, failed, request.env) };
  });
}

export async function answerJob(
  settings: Settings,
  workspace: Workspace,
  { team, job, ...request }: { env: Environment; team: Environment; part: Part; job: string },
): Promise<{ sealed: string; proven: number; failed: number }> {
  const answer = await answerFor(settings, workspace, request);
  const proven = answer.bundle?.parcels.filter((parcel) => 'receipt' in parcel).length ?? 0;
  return {
    sealed: cipherFor(team).seal(AT.answer(job), answer).toString('base64'),
    proven,
    failed: answer.failed.length,
  };
}
