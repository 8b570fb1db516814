import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type * as Api from '../../runtime/index.ts';
import type { Row } from './invariants.ts';
import type { Edit, Scenario } from './scenarios.ts';
import { SHOP } from './shop.ts';

export interface Played extends Row {
  verdicts: Api.Verdict[];
}

const ADVICE = JSON.stringify({
  summary: 'A scripted reply, from no model.',
  hypotheses: [],
  recommendedApproach: ['Read the files of the pack.'],
  risks: [],
  verificationSuggestions: [],
  confidence: 0.5,
});

function createRepository(root: string, { published }: Scenario, env: NodeJS.ProcessEnv): void {
  if (published) cpSync(new URL(`../../node_modules/${published}`, import.meta.url), root, { recursive: true });
  for (const [file, text] of Object.entries(published ? {} : SHOP)) {
    mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
    writeFileSync(path.join(root, file), text);
  }
  const identity = ['-c', 'user.name=ues', '-c', 'user.email=ues@example.com'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']])
    execFileSync('git', [...identity, ...args], { cwd: root, env, stdio: 'pipe' });
}

function apply(root: string, [file, from, to]: Edit): void {
  const text = readFileSync(path.join(root, file), 'utf8');
  if (!text.includes(from)) throw new Error(`${file} does not hold ${from}.`);
  writeFileSync(path.join(root, file), text.replace(from, to));
}

/** Plays a scenario through the public API, in a repository of its own, with a scripted advisor at `auto`. */
export async function play({ createSupervisor }: typeof Api, scenario: Scenario): Promise<Played> {
  const home = mkdtempSync(path.join(tmpdir(), 'ues-eval-'));
  using _home = { [Symbol.dispose]: () => rmSync(home, { recursive: true, force: true }) };
  const root = path.join(home, 'repository');
  const env = { PATH: process.env.PATH, HOME: home };
  createRepository(root, scenario, env);

  const { name, is, task, risk, mode, turns = [] } = scenario;
  const received: number[] = [];
  const advisor: Api.HostAdvisor = ({ messages }) => {
    received.push(messages.at(-1)?.content.length ?? 0);
    return ADVICE;
  };
  const options = { root, env, settings: { advisorMode: 'auto' }, advisor } as const;
  await using other = await createSupervisor(options);
  const twin = await other.plan({ task, risk, mode, env });

  await using supervisor = await createSupervisor(options);
  const run = await supervisor.startRun({ task, risk, mode, env });
  const played: Played = { name, is, twin, budgets: [run.budget], sent: [], verdicts: [] };
  async function brief(): Promise<void> {
    const [{ outcome, reason, turns: sent }] = await Promise.all([run.consult(), run.context()]);
    if (outcome === 'failed') throw new Error(`The scripted advisor failed: ${reason}`);
    const tier = run.budget.deepSeekPacketTier;
    for (const [at, chars] of received.splice(0).entries())
      played.sent.push({ kind: sent[at]?.kind ?? 'consultation', tier, chars });
  }
  await brief();
  for (const edits of turns) {
    for (const edit of edits) apply(root, edit);
    played.verdicts.push((await run.verify()).verdict);
    played.budgets.push(run.budget);
    await brief();
  }
  return played;
}
