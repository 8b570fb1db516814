import { CONFIG_FILE, type Config } from '../../contracts/config.ts';
import type { GatePlan, GateRole } from '../../contracts/gate.ts';
import { inDependencyOrder } from './call-targets.ts';
import { addDeclaredGates } from './declared-gates.ts';
import { expandScript, forEachMember, isPlaceholder } from './expand-script.ts';
import { addOtherLanguages } from './other-languages.ts';
import { PlanBuilder } from './plan-builder.ts';
import type { Package, Project, Scope } from './project.ts';
import { pathVariable } from './script-env.ts';

const TYPECHECK_SCRIPTS = [
  'typecheck',
  'type-check',
  'type:check',
  'check-types',
  'check:types',
  'types:check',
  'test:types',
  'test:typecheck',
  'lint:types',
  'tsc',
];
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
  addScripts(['release:verify'], 'other', plan);
  return plan.finish(config.coverage ?? 'always');
}

function addDiscoveredGates(plan: PlanBuilder): void {
  // Tests go first, so that a step which they share with another script keeps its place in their order.
  addScripts(['test'], 'test', plan);
  addScripts(TYPECHECK_SCRIPTS, 'typecheck', plan);
  addScripts(['lint'], 'lint', plan);
  addOtherLanguages({ ...ROOT_SCOPE, env: pathVariable('.', {}, plan.project) }, plan);

  const test = plan.project.packageAt('.')?.scripts.get('test') ?? '';
  if (/\bues(-runtime)? /.test(test) && !plan.gates.some(({ role }) => role === 'test') && !plan.hasProblems) {
    const wayOut = `Put the test command in it, or declare "gates" in ${CONFIG_FILE}`;
    plan.report('NO_CHECKS', `The "test" script calls ues and runs no tests of its own. ${wayOut}.`);
  }
}

/** Adds the first of `spellings` that the root has, or else that each workspace member has. */
function addScripts(spellings: string[], role: GateRole, plan: PlanBuilder): void {
  const scriptOf = ({ scripts }: Package): string | undefined =>
    spellings.find((name) => scripts.get(name)?.trim() && !isPlaceholder(scripts.get(name)));
  const root = plan.project.packageAt('.');
  const owners = root && scriptOf(root) ? [root] : inDependencyOrder(plan.project.members());
  forEachMember(owners, [], plan, (owner, after) => {
    const script = scriptOf(owner);
    return script ? expandScript(owner, script, [], { ...ROOT_SCOPE, role }, after, plan) : after;
  });
}
