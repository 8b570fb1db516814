import { resolve } from 'node:path';
import type { ProjectPlan } from '../../../machines/contracts/gate.ts';
import type { Reason } from '../../../machines/contracts/verdict.ts';
import { planGates } from '../../../machines/policy/scripts/plan-gates.ts';
import { openProject } from './open-project.ts';
import { readConfig } from './read-config.ts';

/** The checks of the project at `root`, from its files alone. `env` is the caller's environment. */
export function discoverGates(root: string, env: Record<string, string>): ProjectPlan {
  const broken: Reason[] = [];
  const onBroken = (message: string): void => void broken.push({ code: 'BAD_CONFIG', message });
  const project = openProject(resolve(root), env, onBroken);

  const settings = readConfig(project);
  if ('errors' in settings) {
    settings.errors.forEach(onBroken);
    return { gates: [], problems: broken, isDeclared: false, coverage: 'always' };
  }
  const { gates, problems } = planGates(project, settings.config);
  // A file that could not be read is the reason why no checks were found.
  return {
    gates,
    isDeclared: settings.config.gates !== undefined,
    coverage: settings.config.coverage ?? 'always',
    problems: [...broken, ...problems.filter(({ code }) => code !== 'NO_CHECKS' || broken.length === 0)],
  };
}
