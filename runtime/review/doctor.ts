import { openCensor } from '../../actors/observer/censor.ts';
import { openRedactor } from '../../actors/shared/redactor.ts';
import { messageOf } from '../../machines/contracts/fault.ts';
import type { Checkup, Diagnosis } from '../../machines/contracts/review.ts';
import { printable } from '../../machines/policy/wording.ts';
import { checkOptions, definedVariables, type CallOptions } from '../options.ts';
import { checkAdvisor } from './check-advisor.ts';
import { checkGates } from './check-gates.ts';
import { checkHosts } from './check-hosts.ts';
import { checkGit, checkNode, checkState, checkWatches } from './check-machine.ts';
import { checkResident } from './check-resident.ts';
import { checkTeam } from './check-team.ts';
import { ok, problem, type Examination, type Finding } from './findings.ts';
import type { ReviewHost } from './host.ts';

function checkSettings({ settings, state }: Examination): Finding[] {
  const invalid = settings.notes.filter((note) => !state.notes.includes(note));
  return invalid.length > 0 ? invalid.map(problem) : [ok('Every setting is valid.')];
}

/** It throws where the project's secrets cannot be known. */
async function checkSecrets({ settings, env }: Examination): Promise<Finding[]> {
  (await openRedactor(settings.root, env)).scan('');
  return [ok('The secrets of the environment and of .env files can be redacted.')];
}

const CHECKS: Record<Checkup['topic'], (examination: Examination) => Finding[] | Promise<Finding[]>> = {
  node: checkNode,
  git: checkGit,
  state: checkState,
  gates: checkGates,
  settings: checkSettings,
  secrets: checkSecrets,
  advisor: checkAdvisor,
  hosts: checkHosts,
  team: checkTeam,
  watch: checkWatches,
  resident: checkResident,
};

/** It runs no gate and makes no request. */
export async function doctor(host: ReviewHost, options: CallOptions): Promise<Diagnosis> {
  checkOptions('doctor', options);
  const examination = { ...host, env: definedVariables(options.env), signal: options.signal };
  const censor = await openCensor(host.settings.root, { env: examination.env });
  const results = Object.entries(CHECKS).map(async ([topic, check]) => {
    const findings = await (async () => await check(examination))().catch((error: unknown) => [
      problem(messageOf(error)),
    ]);
    // Only the words of a gate or a hook can hold a secret. The others must stay readable when secrets cannot be known.
    const shown =
      topic === 'gates' || topic === 'hosts' ? censor.text : (text: string): string => censor.rendered(text);
    return findings.map(({ level, message }) => ({ topic, level, message: shown(printable(message)) }) as Checkup);
  });
  const checkups = (await Promise.all(results)).flat();
  options.signal?.throwIfAborted();
  return { isHealthy: checkups.every(({ level }) => level !== 'problem'), checkups };
}
