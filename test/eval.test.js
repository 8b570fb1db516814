// An invariant that cannot fail proves nothing, so each is shown a row that breaks it.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { INVARIANTS } from '../bench/eval/invariants.ts';
import { play } from '../bench/eval/play.ts';
import { SCENARIOS } from '../bench/eval/scenarios.ts';
import * as api from '../dist/index.js';

const [TYPO, RISK, REDESIGN, QUESTION] = [0, 1, 2, 3];
let sound;

test.before(async () => {
  const names = ['prose on logging in', 'payment code', 'a redesign', 'a question'];
  sound = await Promise.all(
    names.map((name) =>
      play(
        api,
        SCENARIOS.find((scenario) => scenario.name === name),
      ),
    ),
  );
});

const inBudget = (index, fields) => (rows) => Object.assign(rows[index].budgets[0], fields);
const sending = (index, count, fields) => (rows) => {
  rows[index].sent = Array.from({ length: count }, () => ({
    kind: 'consultation',
    tier: 'small',
    chars: 100,
    ...fields,
  }));
};

const BREAKS = {
  fingerprintsDeterministic: [
    inBudget(RISK, { fingerprint: 'another' }),
    (rows) => (rows[RISK].twin.fingerprint = rows[RISK].budgets[0].fingerprint = rows[TYPO].twin.fingerprint),
  ],
  turnBudgetWithinPolicyCeiling: [inBudget(RISK, { deepSeekTurnBudget: 7 }), sending(QUESTION, 3)],
  laneFollowUpsBounded: [
    inBudget(RISK, { maxFollowUps: 3 }),
    sending(RISK, 4),
    sending(RISK, 3, { kind: 'follow-up' }),
  ],
  packetNeverLarger: [sending(REDESIGN, 1, { chars: 10_001 })],
  noEscalationWithoutEvidence: [
    inBudget(REDESIGN, { executionProfile: 'DEEP' }),
    (rows) => rows[RISK].budgets[0].reasons.forEach((reason) => (reason.basis = 'task-text')),
  ],
  noDeepSeekOnDeterministicWork: [inBudget(TYPO, { deepSeekTurnBudget: 1 }), sending(TYPO, 1)],
  riskEscalationReachesDeep: [inBudget(RISK, { executionProfile: 'BALANCED' })],
  advisorRolesDiscriminate: [inBudget(QUESTION, { deepSeekAdvisorRole: 'architecture' })],
  noAdvisorRoleWhenDeepSeekOff: [inBudget(TYPO, { deepSeekAdvisorRole: 'root-cause' })],
  delegationWithinHardMax: ['maxChildren', 'maxParallel', 'maxDelegationDepth'].map((name) =>
    inBudget(RISK, { [name]: 4 }),
  ),
};

for (const [name, check] of Object.entries(INVARIANTS)) {
  test(`${name} accepts real rows, and rejects a broken one`, () => {
    assert.equal(check(sound), []);
    for (const damage of BREAKS[name]) {
      const rows = structuredClone(sound);
      damage(rows);
      assert.not.equal(check(rows), [], String(damage));
    }
  });
}

test('every scenario ends as expected, and holds the ten invariants', () => {
  const cwd = path.join(import.meta.dirname, '..');
  const { status, stdout, stderr } = spawnSync(process.execPath, ['--import', 'tsx', 'bench/eval/main.ts'], {
    cwd,
    encoding: 'utf8',
  });
  assert.is(status, 0, stdout + stderr);
  assert.is(stdout.match(/^ {2}met /gm).length, 11);
});

test.run();
