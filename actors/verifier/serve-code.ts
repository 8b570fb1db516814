import type { Send } from '../../machines/contracts/service.ts';
import { codeService, type VerificationPlan } from '../../machines/contracts/tools.ts';
import type { Settings } from '../shared/actor.ts';
import { serve } from '../shared/messaging.ts';
import type { GateLedger } from './gate-ledger.ts';
import type { Workspace } from './peers.ts';
import { withGates, type Gates } from './project.ts';
import { CodeQuestions } from './services/code-questions.ts';
import type { Services } from './services/services.ts';
import { labelOf } from './unit-names.ts';
import { whyUnproven } from './why-unproven.ts';

type InTurn = <T>(signal: AbortSignal, work: () => Promise<T>) => Promise<T>;

async function outlookOf(ledger: GateLedger): Promise<VerificationPlan['gates'][number]> {
  const { name, command } = ledger.sources.gate;
  const { units: listed, unproven } = await ledger.check();
  // A new test file ends the listing, but not the receipts of the files that were in it.
  const units = listed ?? ledger.newest()?.units ?? [];
  for (const [index, { receipt, differences }] of (listed ? [] : await ledger.matchStored(units)).entries()) {
    const unit = units[index];
    if (unit && !receipt) unproven.set(unit, differences);
  }
  const lapsed = [...unproven].map(([unit, differences = []]) => ({
    name: labelOf(unit),
    because: whyUnproven(ledger, unit, differences),
  }));
  const listing = listed ? [] : [{ name, because: ['its checks will be listed, and any new one run'] }];
  return { name, command, toRun: [...listing, ...lapsed], reused: units.length - lapsed.length };
}

/** What a verification would run now, from stored receipts. */
async function foresee({ plan, ledgers }: Gates): Promise<VerificationPlan> {
  return { gates: await Promise.all(ledgers.map(outlookOf)), problems: plan.problems };
}

/** The verifier's part in the agent's tools. It runs no check. */
export function serveCode(settings: Settings, workspace: Workspace, services: Services, inTurn: InTurn): Send {
  const questions = new CodeQuestions(settings, services);
  return serve(codeService, {
    navigate: (request, { signal }) => questions.navigate(request, signal),
    diagnose: (source, { signal }) => questions.diagnose(source, signal),
    foresee: ({ env }, { signal }) => inTurn(signal, () => withGates(settings, workspace, { env }, foresee)),
  });
}
