import type { JSX } from 'preact';
import type { Budget } from '../../../machines/contracts/budget.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { count, listOf } from '../../../machines/policy/wording.ts';
import type { Replay } from './replay.ts';
import { upTo } from './steps.ts';
import { clock, sentenceOf } from './words.ts';

function allowancesOf(budget: Budget): Record<string, string> {
  const { skillBudget: skills, deepSeekTurnBudget: turns } = budget;
  const children = `${budget.maxChildren} children, ${budget.maxParallel} at once, depth ${budget.maxDelegationDepth}`;
  return {
    Profile: budget.executionProfile,
    Context: `${budget.contextBudget} characters`,
    Skills: `${skills.maxSkills}, in ${skills.capsuleChars} characters`,
    Tools: `${budget.maxAdvertisedTools}, ${budget.toolDescriptionProfile} descriptions`,
    Plan: budget.requiresPlan ? 'asked for first' : 'not needed',
    Advisor: budget.deepSeekMode === 'off' ? 'off' : `${count(turns, 'turn')}, ${budget.deepSeekAdvisorRole}`,
    Delegation: budget.delegationMode === 'delegated' ? children : 'none',
    Verification: budget.verificationStrategy,
  };
}

/** The run that last did something: its budget at this step, the reasons, and what it has spent. */
export function BudgetView({ replay: { story, cursor, seek } }: { replay: Replay }): JSX.Element {
  const runs = [...story.runs.values()].map((steps) => upTo(steps, cursor));
  const [steps = []] = runs.toSorted((a, b) => (b.at(-1)?.index ?? 0) - (a.at(-1)?.index ?? 0));
  const budgets = steps.flatMap(({ entry }) => (entry.type === 'budget' ? entry.budget : []));
  const budget = budgets.at(-1);
  const history = budgets.map(allowancesOf);
  const before = (name: string, value: string): string | undefined =>
    history.findLast((one) => one[name] !== value)?.[name];
  return (
    <section class="view">
      <div class="heading">
        <h2>Budget{budget && ` of run #${runs.indexOf(steps) + 1}`}</h2>
        <span class="cut">What the agent may spend at this step. New evidence decides it again.</span>
      </div>
      {!budget ? (
        <p class="empty">
          No budget has been decided at this step. A task has one, as under ues run; a verification alone has none.
        </p>
      ) : (
        <div class="sheet">
          <dl class="cards">
            {Object.entries(allowancesOf(budget)).map(([name, value]) => (
              <div>
                <dt>{name}</dt>
                <dd>
                  <b>{value}</b>
                </dd>
                {before(name, value) && <dd class="hint">was {before(name, value)}</dd>}
              </div>
            ))}
          </dl>
          <div class="pair">
            <table>
              <thead>
                <tr>
                  <th>reason</th>
                  <th>from</th>
                  <th>effect</th>
                </tr>
              </thead>
              <tbody>
                {budget.reasons.map(({ signal, basis, impact }) => (
                  <tr>
                    <td>{signal}</td>
                    <td class="word">{basis}</td>
                    <td>{impact}</td>
                  </tr>
                ))}
              </tbody>
            </table>
            <table>
              <thead>
                <tr>
                  <th>evidence</th>
                  <th class="figure">value</th>
                  <th>known as</th>
                </tr>
              </thead>
              <tbody>
                {Object.entries(budget.measurements).map(([name, { value, provenance }]) => (
                  <tr>
                    <td>{name}</td>
                    <td class="figure">{value}</td>
                    <td class="word hint">{provenance}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
          <table>
            <thead>
              <tr>
                <th class="figure">at</th>
                <th>so far</th>
                <th />
              </tr>
            </thead>
            <tbody>
              {steps.slice(-LIMITS.recordRows).map((step) => {
                const { subject, text, tone } = sentenceOf(step, story);
                return (
                  <tr>
                    <td class="figure">
                      <button class="link" onClick={() => seek(step.index)}>
                        {clock(step.atMs)}
                      </button>
                    </td>
                    <td class="word">
                      <b>{subject}</b>
                    </td>
                    <td class={tone}>
                      {text} <span class="hint">{step.entry.type === 'pack' && listOf(step.entry.files)}</span>
                    </td>
                  </tr>
                );
              })}
            </tbody>
          </table>
        </div>
      )}
    </section>
  );
}
