import { resolve } from 'node:path';
import { atMost, describeMachine, printTable, printTargets, saveJson, seconds, type Target } from '../shared/output.ts';
import { verifyCommand } from '../shared/ues.ts';
import { measureEconomy, reportEconomy } from './economy.ts';
import { measureHooks, type HookTimings } from './measure-hooks.ts';

export interface HostsOptions {
  only?: 'hooks' | 'economy';
  runs: number;
  json?: string;
  cli: string;
}

function reportHooks({ idle, gates }: HookTimings): Target[] {
  printTable([
    ['a hook with nothing to do', 'ms', 'node -e 0'],
    ...idle.map(({ event, ms, nodeMs }) => [event, ms.toFixed(1), nodeMs.toFixed(1)]),
  ]);
  printTable([
    ['the stop after an edit', 'wait', 'tests that ran meanwhile'],
    ...gates.map(({ when, ms, testsRun }) => [when, seconds(ms), testsRun]),
  ]);
  const testsRun = gates.at(-1)?.testsRun;
  return [
    ...idle.map(({ event, ms, nodeMs }) => atMost(2, `${event}, against node -e 0`, ms / nodeMs)),
    { name: 'after background proof the gate runs no test', measured: String(testsRun), met: testsRun === 0 },
  ];
}

/** A test at the gate, or lost evidence, exits 1. A missed time is only reported, since it depends on the machine. */
export async function benchHosts({ only, runs, json, cli }: HostsOptions): Promise<void> {
  verifyCommand(cli);
  console.log(describeMachine());
  const hooks = only === 'economy' ? undefined : await measureHooks(resolve(cli), runs);
  const economy = only === 'hooks' ? undefined : await measureEconomy();
  const targets = [...(hooks ? reportHooks(hooks) : []), ...(economy ? [reportEconomy(economy)] : [])];
  printTargets(targets);
  saveJson(json, { hooks, economy, targets });
  if (hooks?.gates.at(-1)?.testsRun || economy?.isSound === false) process.exitCode = 1;
}
