import type { Colors } from 'picocolors/types.js';
import { count, listOf, printable } from '../../machines/policy/wording.ts';
import type { AgentResult, Budget } from '../index.ts';
import { renderResult } from './render.ts';

export function renderBudget(budget: Budget, { bold, dim }: Colors): string {
  const { skillBudget, deepSeekTurnBudget: turns, maxChildren, maxParallel, maxDelegationDepth } = budget;
  const rows = {
    context: `${budget.contextBudget} characters`,
    skills: `${skillBudget.maxSkills}, in ${skillBudget.capsuleChars} characters`,
    tools: `${budget.maxAdvertisedTools}, with ${budget.toolDescriptionProfile} descriptions`,
    advisor:
      turns === 0 ? 'no turn' : `${count(turns, 'turn')} (${budget.deepSeekMode}), for ${budget.deepSeekAdvisorRole}`,
    children: maxChildren === 0 ? 'none' : `${maxChildren}, ${maxParallel} at once, ${maxDelegationDepth} deep`,
    plan: budget.requiresPlan ? 'asked for first' : 'none',
    proof: budget.verificationStrategy,
  };
  return [
    `${bold(budget.executionProfile)} ${dim(budget.complexity)}`,
    ...Object.entries(rows).map(([name, value]) => `  ${dim(name.padEnd(9))}${value}`),
    bold('Because'),
    ...budget.reasons.map(({ signal, basis, impact }) => `  ${printable(signal)} ${dim(`(${basis})`)}: ${impact}`),
  ].join('\n');
}

export function renderAgentResult(result: AgentResult, colours: Colors): string {
  const { turns, profiles, changed } = result.run;
  const course = [
    count(turns.filter(({ kind }) => kind === 'edit').length, 'attempt'),
    profiles.map(({ profile }) => profile).join(' > '),
    ...(changed.length > 0 ? [`changed ${listOf(changed)}`] : []),
  ];
  return `${renderResult(result, colours)}\n  ${colours.dim(printable(course.join('; ')))}`;
}
