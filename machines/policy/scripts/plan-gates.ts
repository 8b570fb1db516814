import { CONFIG_FILE, type Config } from '../../contracts/config.ts';
import type { GatePlan, GateRole } from '../../contracts/gate.ts';
import { inDependencyOrder } from './call-targets.ts';
import { CHECK_SCRIPTS, named, type ScriptFinder } from './check-scripts.ts';
import { addDeclaredGates } from './declared-gates.ts';
import { expandScript, forEachMember } from './expand-script.ts';
import { addOtherLanguages } from './other-languages.ts';
import { PlanBuilder } from './plan-builder.ts';
import type { Project, Scope } from './project.ts';
import { pathVariable } from './script-env.ts';

const ROOT_SCOPE: Scope = { cwd: '.', env: {}, assigned: {}, label: '', role: 'other', callers: [] };

/** The project's checks as gates. Every gate comes after those that it waits for. */
export function planGates(project: Project, config: Config): GatePlan {
  const plan = new PlanBuilder(project, config.gates !== undefined);
  if (config.gates) addDeclaredGates(config.gates, plan);
  else addDiscoveredGates(plan);

  if (plan.gates.length === 0 && !plan.hasProblems) {
    const wayOut = config.gates
      ? `Add one under "gates" in ${CONFIG_FILE}, or remove that key to use the project's scripts`
      : `Add a "test" script to package.json, or declare "gates" in ${CONFIG_FILE}`;
    plan.report('NO_CHECKS', `No checks were found. ${wayOut}.`);
  }
  plan.stage = 'release';
  addScripts([named('release:verify')], 'other', plan);
  return plan.finish(config.coverage ?? 'always');
}

function addDiscoveredGates(plan: PlanBuilder): void {
  for (const [role, finders] of CHECK_SCRIPTS) addScripts(finders, role, plan);
  addOtherLanguages({ ...ROOT_SCOPE, env: pathVariable('.', {}, plan.project) }, plan);

  const test = plan.project.packageAt('.')?.scripts.get('test') ?? '';
  if (/\bues(-runtime)? /.test(test) && !plan.gates.some(({ role }) => role === 'test') && !plan.hasProblems) {
    const wayOut = `Put the test command in it, or declare "gates" in ${CONFIG_FILE}`;
    plan.report('NO_CHECKS', `The "test" script calls ues and runs no tests of its own. ${wayOut}.`);
  }
}

/** Adds the script that the root has, or else those of the workspace's members. */
function addScripts(finders: ScriptFinder[], role: GateRole, plan: PlanBuilder): void {
  const { project } = plan;
  const root = project.packageAt('.');
  for (const scriptOf of finders) {
    const owners = root && scriptOf(root, project) ? [root] : inDependencyOrder(project.members());
    if (!owners.some((owner) => scriptOf(owner, project))) continue;
    return void forEachMember(owners, [], plan, (owner, after) => {
      const script = scriptOf(owner, project);
      return script ? expandScript(owner, script, [], { ...ROOT_SCOPE, role }, after, plan) : after;
    });
  }
}
