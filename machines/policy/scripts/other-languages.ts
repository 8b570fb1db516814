import { delimiter, join } from 'node:path';
import { expandText } from './expand-script.ts';
import { readMakefile, recipesOf } from './makefile.ts';
import type { PlanBuilder } from './plan-builder.ts';
import type { Project, Scope } from './project.ts';
import { readSteps } from './steps.ts';

interface Suite {
  name: string;
  command: string;
  /** Matches a command that runs the whole suite, with the flags that follow in its first group. */
  call: RegExp;
}

const COSMETIC_FLAGS = /^( (-v+|-q+|--verbose|--quiet|-count=1|--workspace|--all))*$/;

/** Adds pytest, `go test`, `cargo test` and `make test`, each unless something else already runs it. */
export function addOtherLanguages(scope: Scope, plan: PlanBuilder): void {
  const { project } = plan;
  const planned = plan.gates
    .filter(({ cwd, stage }) => cwd === '.' && stage === 'always')
    .map(({ command }) => command);
  const suites = findSuites(project);
  const rules = readMakefile('.', project);
  const recipe = recipesOf('test', rules).flatMap(
    (line) => readSteps(line)?.map(({ words }) => words.join(' ')) ?? [line],
  );

  const isFoundAnyway = (line: string): boolean =>
    /^(npx )?ues verify/.test(line) ||
    (/^(npm|pnpm|yarn)( run)? (test|lint|typecheck)$/.test(line) && planned.length > 0) ||
    planned.includes(line) ||
    suites.some(
      ({ call }) => !/^\w+=/.test(line) && COSMETIC_FLAGS.test(withoutWholeTree(call.exec(line)?.[1] ?? '?')),
    );
  const needsUnknown = rules.get('test')?.prerequisites.some((name) => !rules.has(name)) ?? false;
  const isMakePlanned = planned.some((command) => /^make( -\S+)* test$/.test(command));
  const runsMake = rules.has('test') && !isMakePlanned && (needsUnknown || !recipe.every(isFoundAnyway));

  const add = (label: string, command: string): void =>
    void expandText(command, { ...scope, label, role: 'test' }, [], plan);
  const running = [...planned, ...(runsMake || isMakePlanned ? recipe : [])];
  for (const { name, command, call } of suites) {
    if (!running.some((line) => runsWholeSuite(call.exec(line)?.[1]))) add(name, command);
  }
  // Beside a `test` folder, make finds a target that is not phony up to date, and runs nothing.
  const isShadowed = runsMake && project.exists('test') && !rules.get('.PHONY')?.prerequisites.includes('test');
  if (runsMake) add('make test', isShadowed ? 'make -B test' : 'make test');
}

function withoutWholeTree(args: string): string {
  return args.replace(/ (\.\/\.\.\.|\.|tests?\/?)(?= |$)/g, '');
}

function runsWholeSuite(args: string | undefined): boolean {
  return (
    args !== undefined && !/ ([^-]|-[kmp]|--?(run|lib|test|package|ignore|deselect|lf)\b)/.test(withoutWholeTree(args))
  );
}

function findSuites(project: Project): Suite[] {
  const suites: Suite[] = [];
  if (usesPytest(project)) {
    const call = /^(?:\w+=\S* )*(?:(?:uv|poetry) run )?(?:\S*python[\d.]* -m |\S*\/)?pytest((?: .*)?)$/;
    suites.push({ name: 'pytest', command: pytestCommand(project), call });
  }
  if (project.exists('go.mod')) {
    suites.push({ name: 'go test', command: 'go test ./...', call: /^(?:\w+=\S* )*go test(?=.* \.\/\.\.\.)(.*)$/ });
  }
  const cargo = project.readText('Cargo.toml');
  if (cargo !== undefined) {
    // A root that is also a package tests only itself unless told otherwise.
    const hasMembers = /^\[workspace\]/m.test(cargo) && !cargo.includes('default-members');
    const command = hasMembers ? 'cargo test --workspace' : 'cargo test';
    suites.push({ name: 'cargo test', command, call: /^(?:\w+=\S* )*cargo test((?: .*)?)$/ });
  }
  return suites;
}

function usesPytest(project: Project): boolean {
  const top = project.list('.').map(({ name }) => name);
  const mentions = (file: string): boolean => top.includes(file) && /\bpytest\b/.test(project.readText(file) ?? '');
  const isTestFile = (name: string): boolean => /^(test_.*|.*_test|conftest)\.py$/.test(name);
  const holdsTests = (dir: string, depth: number): boolean =>
    project
      .list(dir)
      .some(({ name, isFolder }) =>
        isFolder ? depth > 0 && holdsTests(`${dir}/${name}`, depth - 1) : isTestFile(name),
      );
  // In a JavaScript project, Python files deep in the test folder are more likely fixtures.
  const depth = top.includes('package.json') && !top.some((name) => /^(pyproject\.toml|setup\.py)$/.test(name)) ? 0 : 2;
  return (
    top.some((name) => /^\.?pytest\.(ini|toml)$/.test(name) || isTestFile(name)) ||
    ['pyproject.toml', 'setup.cfg', 'tox.ini'].some(mentions) ||
    ['tests', 'test'].some((dir) => top.includes(dir) && holdsTests(dir, depth))
  );
}

function pytestCommand(project: Project): string {
  const [bin, pytest, python] = project.hasCmdShell
    ? ['Scripts', 'pytest.exe', 'python']
    : ['bin', 'pytest', 'python3'];
  const local = ['.venv', 'venv'].map((venv) => `${venv}/${bin}/${pytest}`).find((path) => project.exists(path));
  // Unquoted, cmd.exe would take what follows a slash for an option.
  if (local) return project.hasCmdShell ? `"${local}"` : local;
  const isInPath = (): boolean =>
    (project.env.PATH ?? '').split(delimiter).some((dir) => project.exists(join(dir, pytest)));
  return isInPath() ? 'pytest' : `${python} -m pytest`;
}
