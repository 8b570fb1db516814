import { join, posix } from 'node:path';
import type { Gate, GatePlan } from '../../contracts/gate.ts';
import type { Reason, ReasonCode } from '../../contracts/verdict.ts';
import type { Step } from './choose-runner.ts';
import { nearestPackage, type Project, type Scope } from './project.ts';
import { quote } from './words.ts';

interface Entry {
  gate: Gate;
  /** The gates that change files or processes and come before this one, directly or not. */
  priorChanges: Set<string>;
}

interface CoverageRun {
  command: string;
  scope: Scope;
  hasThreshold: boolean;
  stage: Gate['stage'];
}

/** Collects gates: names them, runs a repeated step once, and puts coverage thresholds last. */
export class PlanBuilder {
  /** The stage of the gates added from now on. */
  stage: Gate['stage'] = 'always';
  readonly project: Project;
  /** Declared gates are taken at their word: each keeps its name, and none is merged with another. */
  readonly isDeclared: boolean;
  readonly #entries = new Map<string, Entry>();
  readonly #byCommand = new Map<string, Entry[]>();
  readonly #coverageByPackage = new Map<string, CoverageRun[]>();
  readonly #problems = new Map<string, Reason>();

  constructor(project: Project, isDeclared: boolean) {
    this.project = project;
    this.isDeclared = isDeclared;
  }

  get gates(): Gate[] {
    return [...this.#entries.values()].map(({ gate }) => gate);
  }

  get hasProblems(): boolean {
    return this.#problems.size > 0;
  }

  /** Returns the names that the next step must wait for. */
  add(step: Step, scope: Scope, after: string[]): string[] {
    const priorChanges = this.#changesUpTo(after);
    const key = JSON.stringify([scope.cwd, step.command, Object.entries(scope.assigned).sort(byName)]);
    const alike = this.#byCommand.get(key) ?? [];
    // The same command after a further build may well give another answer.
    const twin = alike.find((entry) =>
      [...priorChanges].every((name) => name === entry.gate.name || entry.priorChanges.has(name)),
    );
    if (twin && !this.isDeclared) return [...new Set([...after, twin.gate.name])];

    let name = scope.label;
    for (let count = 2; this.#entries.has(name); count++) name = `${scope.label} (${count})`;
    const env = { ...scope.env, PWD: join(this.project.root, scope.cwd) };
    const entry = { gate: { name, ...step, cwd: scope.cwd, env, after, stage: this.stage }, priorChanges };
    this.#entries.set(name, entry);
    this.#byCommand.set(key, [...alike, entry]);
    return [name];
  }

  report(code: ReasonCode, message: string): void {
    this.#problems.set(message, { code, message });
  }

  noteCoverage(command: string, scope: Scope, hasThreshold: boolean, onlyReads: boolean): void {
    const dir = nearestPackage(this.project, scope.cwd)?.dir ?? '.';
    const key = `${dir}\0${this.stage === 'release'}`;
    const runs = this.#coverageByPackage.get(key) ?? [];
    if (onlyReads && runs.length === 0) {
      // The data came from a runner's own coverage, which is off while we record.
      const tests = this.gates.filter((gate) => gate.role === 'test' && gate.cwd === scope.cwd);
      runs.push(...tests.map((gate) => ({ command: gate.command, scope, hasThreshold: false, stage: this.stage })));
    }
    const isRepeat = runs.some((run) => textOfRun(run, '.') === textOfRun({ command, scope }, '.'));
    if (!isRepeat) runs.push({ command, scope, hasThreshold, stage: this.stage });
    this.#coverageByPackage.set(key, runs);
  }

  finish(coverage: 'always' | 'release'): GatePlan {
    const checks = this.gates;
    for (const gate of checks) if (gate.role === 'coverage' && coverage === 'release') gate.stage = 'release';
    for (const runs of this.#coverageByPackage.values()) {
      const [first] = runs;
      if (!first || !runs.some((run) => run.hasThreshold)) continue;
      const cwd = nearestPackage(this.project, first.scope.cwd)?.dir ?? '.';
      this.stage = coverage === 'release' ? 'release' : first.stage;
      const after = checks.filter(({ stage }) => stage === 'always' || stage === first.stage).map(({ name }) => name);
      const isAlone = runs.length === 1;
      const command = isAlone ? first.command : runs.map((run) => textOfRun(run, cwd)).join(' && ');
      const inherited = Object.entries(first.scope.env).filter(([name]) => !(name in first.scope.assigned));
      const place = isAlone ? first.scope : { ...first.scope, cwd, env: Object.fromEntries(inherited) };
      // The assignment only keeps this gate from being taken for a test gate with the same command.
      const scope = { ...place, label: cwd === '.' ? 'coverage' : `${cwd}: coverage`, assigned: { '': 'coverage' } };
      this.add({ command, runner: { kind: 'shell' }, role: 'coverage', effect: 'PROCESS_MUTATION' }, scope, after);
    }
    return { gates: this.gates, problems: [...this.#problems.values()] };
  }

  #changesUpTo(names: string[]): Set<string> {
    const changes = new Set<string>();
    for (const name of names) {
      const entry = this.#entries.get(name);
      for (const earlier of entry?.priorChanges ?? []) changes.add(earlier);
      if (entry?.gate.effect === 'SOURCE_WRITE' || entry?.gate.effect === 'PROCESS_MUTATION') changes.add(name);
    }
    return changes;
  }
}

function byName([a]: [string, string], [b]: [string, string]): number {
  return a < b ? -1 : 1;
}

function textOfRun({ command, scope }: { command: string; scope: Scope }, from: string): string {
  const assignments = Object.entries(scope.assigned).map(([name, value]) => `${name}=${quote(value)} `);
  const text = assignments.join('') + command;
  return scope.cwd === from ? text : `(cd ${quote(posix.relative(`/${from}`, `/${scope.cwd}`))} && ${text})`;
}
