import { CONFIG_FILE } from '../../contracts/config.ts';
import type { Step } from './choose-runner.ts';
import { findHazards, type Hazards } from './hazards.ts';
import type { PlanBuilder } from './plan-builder.ts';
import type { Scope } from './project.ts';

const DECLARE = `declare the checks under "gates" in ${CONFIG_FILE}`;

/**
 * Adds a step after looking into all that it calls. A step that would call `ues` is left out. So is one that would
 * rewrite files, and `useSibling` is then asked for the gates to wait for in its place.
 */
export function addChecked(
  step: Step,
  scope: Scope,
  after: string[],
  plan: PlanBuilder,
  useSibling: () => string[] | undefined,
): string[] {
  const isTakenApart = ['node-test', 'vitest', 'jest'].includes(step.runner.kind);
  const hazards: Hazards = isTakenApart ? { env: {} } : findHazards(step.command, scope.cwd, scope.env, plan.project);
  const where = `"${scope.label}"`;
  if (hazards.recurses) {
    plan.report(
      'BAD_CONFIG',
      `${where} calls \`${hazards.recurses}\`, so it was not run. Take that call out, or ${DECLARE}.`,
    );
    return after;
  }
  // Generating files is what a gate declared as a build is for.
  if (hazards.rewrites && !(plan.isDeclared && scope.role === 'build')) {
    const replaced = useSibling();
    if (!replaced) reportRewrite(hazards.rewrites, scope, plan);
    return replaced ?? after;
  }
  if (hazards.masks) {
    const message = `${where} can hide a failure of \`${hazards.masks}\`. Join its commands with &&, or ${DECLARE}.`;
    plan.report('INCOMPLETE_RUN', message);
  }
  if (hazards.selects) {
    const message = `${where} checks only what has changed (\`${hazards.selects}\`). Make it check everything, or ${DECLARE}.`;
    plan.report('INCOMPLETE_RUN', message);
  }
  return plan.add(step, { ...scope, env: { ...scope.env, ...hazards.env } }, after);
}

export function reportRewrite(command: string, scope: Scope, plan: PlanBuilder): void {
  const script = scope.callers.at(-1)?.replace(/^.*: /, '');
  const wayOut = plan.isDeclared
    ? `Give it a "command" that only checks in ${CONFIG_FILE}, or "role": "build" if it generates files`
    : `${script ? `Add a "${script}:check" script that only checks` : 'Make it only check'}, or ${DECLARE}`;
  plan.report('REWRITES_FILES', `"${scope.label}" would rewrite files (\`${command}\`), so it was not run. ${wayOut}.`);
}
