import { posix } from 'node:path';
import { CONFIG_FILE, type DeclaredGate } from '../../contracts/config.ts';
import type { Gate } from '../../contracts/gate.ts';
import { addChecked, reportRewrite } from './add-checked.ts';
import { checkingForm } from './checking-form.ts';
import { expandText } from './expand-script.ts';
import { expandLikeShell } from './globs.ts';
import { withoutLaunchers } from './manager-call.ts';
import type { PlanBuilder } from './plan-builder.ts';
import { leavesRoot, type Scope } from './project.ts';
import { pathVariable } from './script-env.ts';
import { readSteps } from './steps.ts';
import { callsUes, effectOfRole, roleOfCommand, roleOfScript } from './tools.ts';
import { expandCommand, shellText } from './words.ts';

export function addDeclaredGates(gates: Record<string, DeclaredGate>, plan: PlanBuilder): void {
  const declared = new Map(Object.entries(gates));
  const tails = new Map<string, string[]>();
  const visit = (name: string, gate: DeclaredGate, waiting: string[]): string[] => {
    const known = tails.get(name);
    if (known) return known;
    const chain = [...waiting, name];
    const after = (gate.after ?? []).flatMap((other) => {
      const needed = declared.get(other);
      if (!needed) reject(name, 'after', `there is no gate "${other}"`, plan);
      else if (chain.includes(other))
        reject(name, 'after', `gates wait for each other: ${[...chain, other].join(' -> ')}`, plan);
      else if (needed.integration && !gate.integration)
        reject(name, 'after', `"${other}" is an integration gate, and those run last`, plan);
      else if (needed.role === 'coverage') reject(name, 'after', `"${other}" checks coverage, which comes last`, plan);
      else return visit(other, needed, chain);
      return [];
    });
    const tail = addDeclared(name, gate, [...new Set(after)], plan);
    tails.set(name, tail);
    return tail;
  };
  for (const [name, gate] of declared) visit(name, gate, []);
}

function addDeclared(name: string, declared: DeclaredGate, after: string[], plan: PlanBuilder): string[] {
  const cwd = posix.normalize((declared.cwd ?? '.').replaceAll('\\', '/')).replace(/(?<=.)\/$/, '');
  if (leavesRoot(cwd)) {
    reject(name, 'cwd', 'must be a folder inside the project', plan);
    return after;
  }
  // An earlier gate may yet make the folder.
  if (after.length === 0 && !plan.project.exists(cwd)) {
    reject(name, 'cwd', `there is no folder "${cwd}"`, plan);
    return after;
  }
  const assigned = declared.env ?? {};
  const scope: Scope = {
    cwd,
    env: { ...assigned, ...pathVariable(cwd, assigned, plan.project) },
    assigned,
    label: name,
    role: declared.role ?? (declared.files ? 'test' : (roleOfScript(name) ?? 'other')),
    callers: [],
  };
  plan.stage = declared.integration ? 'integration' : 'always';
  const countBefore = plan.gates.length;
  if (!declared.files && declared.command.includes('{file}')) {
    reject(name, 'command', 'has {file}, but the gate has no "files"', plan);
    return after;
  }
  const tail = declared.files
    ? addEachFile(declared, scope, after, plan)
    : expandText(declared.command, scope, after, plan);
  const added = plan.gates.slice(countBefore);
  if (added.length === 0 && !plan.hasProblems) reject(name, 'command', 'checks nothing', plan);
  for (const gate of added) applyDeclaration(gate, declared, added.length === 1);
  return tail;
}

function applyDeclaration(gate: Gate, declared: DeclaredGate, isAlone: boolean): void {
  if (declared.role && isAlone) {
    gate.role = declared.role;
    if (gate.effect !== 'SOURCE_WRITE') gate.effect = effectOfRole(declared.role);
  }
  if (declared.effect) gate.effect = declared.effect;
  // The globs are written from the declared folder, and a step may run in another.
  const base = posix.relative(`/${gate.cwd}`, posix.join('/', declared.cwd ?? '.'));
  const rebase = (glob: string): string => (base ? glob.replace(/^!?/, (bang) => `${bang}${base}/`) : glob);
  if (declared.inputs) gate.inputs = declared.inputs.map(rebase);
  if (declared.outputs) gate.outputs = declared.outputs.map(rebase);
}

function addEachFile(declared: DeclaredGate, scope: Scope, after: string[], plan: PlanBuilder): string[] {
  const [step, ...others] = readSteps(declared.command) ?? [];
  const expanded = expandCommand(step?.words ?? [], { ...plan.project.env, ...scope.env });
  const { assigned, words: given } = withoutLaunchers(expanded.words);
  if (others.length > 0 || callsUes(given) || !given.some(({ text }) => text.includes('{file}'))) {
    reject(scope.label, 'command', 'with "files" it must be one simple command that holds {file}', plan);
    return after;
  }
  const { words } = checkingForm(given);
  if (!words) {
    reportRewrite(shellText(given), scope, plan);
    return after;
  }
  const role = roleOfCommand(words) ?? scope.role;
  const argv = expandLikeShell(words, scope.cwd, plan.project);
  return addChecked(
    {
      command: shellText(words),
      runner: { kind: 'each-file', argv, patterns: declared.files ?? [] },
      role,
      effect: effectOfRole(role),
    },
    { ...scope, env: { ...scope.env, ...expanded.assigned, ...assigned } },
    after,
    plan,
    () => undefined,
  );
}

function reject(gate: string, key: string, why: string, plan: PlanBuilder): void {
  plan.report('BAD_CONFIG', `${CONFIG_FILE}: gates.${gate}.${key}: ${why}.`);
}
