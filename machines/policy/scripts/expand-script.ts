import { join, posix } from 'node:path';
import { addChecked, reportRewrite } from './add-checked.ts';
import { dependenciesOf, packagesOfCall, scriptsOfCall } from './call-targets.ts';
import { checkingForm } from './checking-form.ts';
import { chooseRunner } from './choose-runner.ts';
import { splitCoverage } from './coverage.ts';
import { expandLikeShell } from './globs.ts';
import { findHazards } from './hazards.ts';
import { parseScriptCall, withoutLaunchers, type ScriptCall } from './manager-call.ts';
import type { PlanBuilder } from './plan-builder.ts';
import { leavesRoot, nearestPackage, scriptId, type Package, type Scope, type Variables } from './project.ts';
import { managerOf, needsManager, scriptEnv } from './script-env.ts';
import { shimEnv } from './shim-env.ts';
import { readSteps } from './steps.ts';
import { callsUes, roleOfScript, toolOf } from './tools.ts';
import { unmask } from './unmask.ts';
import { expandCommand, literal, quote, shellText, type Word } from './words.ts';

// Each function here takes the gates to wait for, and returns those that the next step must wait for.

/** A scope whose `label` is empty lets each script name its own gates. */
export function expandScript(
  owner: Package,
  name: string,
  args: string[],
  from: Scope,
  after: string[],
  plan: PlanBuilder,
  runsHooks = true,
): string[] {
  const id = scriptId(owner, name);
  if (from.callers.includes(id)) {
    plan.report(
      'BAD_CONFIG',
      `The scripts in package.json call each other without end: ${[...from.callers, id].join(' -> ')}.`,
    );
    return after;
  }
  if (isPlaceholder(owner.scripts.get(name))) return after;
  const scopeOf = (script: string): Scope => ({
    ...from,
    cwd: owner.dir,
    env: scriptEnv(owner, script, from.env, plan.project),
    label: (script === name && from.label) || scriptId(owner, script),
    role: from.role === 'build' ? 'build' : (roleOfScript(script) ?? (script === name ? from.role : 'other')),
    callers: [...from.callers, id],
  });
  const parts = (runsHooks ? [`pre${name}`, name, `post${name}`] : [name]).filter((part) => owner.scripts.has(part));
  const textOf = (part: string): string =>
    [owner.scripts.get(part), ...(part === name ? args.map(quote) : [])].join(' ');

  const scope = scopeOf(name);
  if (needsManager(parts.map(textOf).join('\n'), owner, scope.env, plan.project)) {
    const manager = managerOf(plan.project);
    const dashes = manager === 'npm' && args.length > 0 ? ['--'] : [];
    return addWhole([manager, 'run', name, ...dashes, ...args].map(quote).join(' '), scope, after, plan);
  }
  return parts.reduce((tail, part) => expandText(textOf(part), scopeOf(part), tail, plan), after);
}

export function isPlaceholder(script: string | undefined): boolean {
  return /^\s*echo\s[^&;|]*no tests? specified[^&;|]*((&&|;)\s*exit \d\s*)?$/i.test(script ?? '');
}

export function expandText(text: string, scope: Scope, after: string[], plan: PlanBuilder): string[] {
  // A gate declared as a coverage check keeps its coverage tool.
  const steps = scope.role === 'coverage' ? undefined : readSteps(text);
  const commands: { words: Word[]; scope: Scope; mayFail: boolean }[] = [];
  let cwd = scope.cwd;
  for (const { words: raws, mayFail } of steps ?? []) {
    const env = { ...plan.project.env, ...scope.env, PWD: join(plan.project.root, cwd) };
    const { assigned, words } = expandCommand(raws, env);
    if (words[0]?.text !== 'cd') {
      if (words.length > 0) commands.push({ words, scope: assigning(assigned, { ...scope, cwd }), mayFail });
      continue;
    }
    const target = words[1]?.text ?? '-';
    cwd = posix.join(cwd, target).replace(/\/$/, '');
    if (words.length !== 2 || words[1]?.glob || /^[-/]/.test(target) || leavesRoot(cwd)) {
      return addWhole(unmask(text), scope, after, plan);
    }
  }
  if (!steps) return addWhole(unmask(text), scope, after, plan);

  const isAlone = commands.length === 1;
  return commands.reduce((tail, command, at) => {
    // The steps before a script's last one may prepare anything, unless the whole script is a build.
    const role = at === commands.length - 1 || scope.role === 'build' ? scope.role : 'other';
    const stepScope = { ...command.scope, role };
    if (!command.mayFail) return expandWords(command.words, stepScope, isAlone, tail, plan);
    const step = { command: `${shellText(command.words)} || true`, role: 'build', effect: 'SOURCE_WRITE' } as const;
    return plan.add({ ...step, runner: { kind: 'shell' } }, named(stepScope, command.words, isAlone), tail);
  }, after);
}

function expandWords(given: Word[], outer: Scope, isAlone: boolean, after: string[], plan: PlanBuilder): string[] {
  const { assigned, words } = withoutLaunchers(given);
  const scope = assigning(assigned, outer);
  if (callsUes(words)) return after;

  const coverage = splitCoverage(words, scope, plan.project);
  if (coverage) {
    noteCoverage(words, coverage.inner, coverage.hasThreshold, scope, plan);
    if (coverage.inner.length === 0) return after;
    if (coverage.inner.length < words.length) {
      const isWrapper = coverage.inner[0] !== words[0];
      if (isWrapper) return expandWords(coverage.inner, scope, isAlone, after, plan);
      return addCommand(coverage.inner, named(scope, words, isAlone), after, plan);
    }
  }

  const call = parseScriptCall(words);
  const owners = call && packagesOfCall(call, scope.cwd, plan.project);
  if (!call || !owners) return addCommand(words, named(scope, words, isAlone), after, plan);
  const [script = ''] = call.scripts;
  if (call.mayBeProgram && !call.ifPresent && owners.length === 1 && owners[0]?.scripts.has(script) === false) {
    return expandWords([literal(script), ...call.args], { ...scope, cwd: owners[0].dir }, isAlone, after, plan);
  }
  if (owners.length === 0) {
    plan.report(
      'NO_CHECKS',
      `\`${shellText(words)}\` in "${scope.label}" selects no workspace member. Correct the script.`,
    );
  }
  return expandCall(call, owners, scope, isAlone, after, plan);
}

function expandCall(
  call: ScriptCall,
  owners: Package[],
  scope: Scope,
  isAlone: boolean,
  after: string[],
  plan: PlanBuilder,
): string[] {
  const args = expandLikeShell(call.args, scope.cwd, plan.project);
  return forEachMember(owners, after, plan, (owner, start) => {
    const scripts = scriptsOfCall(call, owner);
    const keepsLabel = isAlone && scripts.length === 1 && !call.filters;
    return scripts.reduce((tail, script) => {
      // A fan-out that includes the root does not run the script that started it.
      if (call.filters && owner.dir === '.' && scope.callers.includes(script)) return tail;
      if (owner.scripts.has(script)) {
        const from = { ...scope, label: keepsLabel ? scope.label : '' };
        return expandScript(owner, script, args, from, tail, plan, call.manager !== 'node');
      }
      const file = posix.join(owner.dir, 'package.json');
      if (!call.ifPresent)
        plan.report('BAD_CONFIG', `"${scope.label}" runs the script "${script}", which ${file} does not have.`);
      return tail;
    }, start);
  });
}

/** Each member waits for the members that it depends on, and for no other. `owners` come in dependency order. */
export function forEachMember(
  owners: Package[],
  after: string[],
  plan: PlanBuilder,
  expand: (owner: Package, after: string[]) => string[],
): string[] {
  const tails = new Map<Package, string[]>();
  for (const owner of owners) {
    const needed = owners.length > 1 ? dependenciesOf(owner, plan.project.members()) : [];
    tails.set(owner, expand(owner, [...new Set([...after, ...needed.flatMap((member) => tails.get(member) ?? [])])]));
  }
  return owners.length === 0 ? after : [...new Set([...tails.values()].flat())];
}

function addCommand(words: Word[], scope: Scope, after: string[], plan: PlanBuilder): string[] {
  const step = chooseRunner(checkingForm(words).words ?? words, scope, plan.project);
  // Whatever still rewrites has to be looked into, and only a program is.
  const isSafe = step.runner.kind === 'shell' || checkingForm(words).words !== undefined;
  const runner = isSafe
    ? step.runner
    : ({ kind: 'program', argv: expandLikeShell(words, scope.cwd, plan.project) } as const);
  const isDriven = (runner.kind === 'jest' || runner.kind === 'vitest') && words[0]?.text !== 'node';
  const env = { ...scope.env, ...(isDriven ? shimEnv(runner.kind, scope, plan.project) : {}) };
  return addChecked({ ...step, runner }, { ...scope, env }, after, plan, () => expandSibling(scope, after, plan));
}

function addWhole(command: string, scope: Scope, after: string[], plan: PlanBuilder): string[] {
  const effect = scope.role === 'build' ? 'SOURCE_WRITE' : 'PROCESS_MUTATION';
  const step = { command, runner: { kind: 'shell' }, role: scope.role, effect } as const;
  return addChecked(step, scope, after, plan, () => expandSibling(scope, after, plan));
}

/** Runs `lint:check` in place of a step of `lint` that can only rewrite. */
function expandSibling(scope: Scope, after: string[], plan: PlanBuilder): string[] | undefined {
  const owner = nearestPackage(plan.project, scope.cwd);
  const script = scope.env.npm_lifecycle_event;
  if (!owner || !script) return undefined;
  const stem = script.replace(/[:_-](fix|write|update)$/, '');
  const sibling = [`${script}:check`, `${stem}:check`, `${stem}-check`, `check:${stem}`, `${stem}:ci`, stem].find(
    (name) => name !== script && owner.scripts.has(name) && !scope.callers.includes(scriptId(owner, name)),
  );
  return sibling === undefined ? undefined : expandScript(owner, sibling, [], scope, after, plan);
}

function noteCoverage(words: Word[], inner: Word[], hasThreshold: boolean, scope: Scope, plan: PlanBuilder): void {
  const isWrapper = inner[0] !== words[0];
  const wrapper = isWrapper ? words.slice(0, words.length - inner.length) : [];
  const wrapped = isWrapper ? inner : words;
  const launched = withoutLaunchers(wrapped).words;
  const checking =
    launched.length === 0 ? '' : chooseRunner(checkingForm(launched).words ?? launched, scope, plan.project).command;
  const command =
    `${shellText([...wrapper, ...wrapped.slice(0, wrapped.length - launched.length)])} ${checking}`.trim();
  // The threshold needs the original command, which reaches nested scripts as they are written.
  const { rewrites, recurses } = findHazards(checking, scope.cwd, scope.env, plan.project);
  if (!rewrites && !recurses) plan.noteCoverage(command, scope, hasThreshold, inner.length === 0);
  else if (hasThreshold && rewrites) reportRewrite(rewrites, { ...scope, label: 'coverage' }, plan);
  else if (hasThreshold)
    plan.report(
      'BAD_CONFIG',
      `The coverage threshold of "${scope.label}" would call \`${recurses}\`. Take that call out.`,
    );
}

function assigning(assigned: Variables, scope: Scope): Scope {
  return { ...scope, env: { ...scope.env, ...assigned }, assigned: { ...scope.assigned, ...assigned } };
}

function named(scope: Scope, words: Word[], isAlone: boolean): Scope {
  return isAlone ? scope : { ...scope, label: `${scope.label}: ${toolOf(words).tool}` };
}
