import { isBuiltin } from 'node:module';
import path from 'node:path';
import { discoverGates } from '../../actors/verifier/discovery/discover-gates.ts';
import { findProgram } from '../../actors/verifier/recorder/node-program.ts';
import { findPackage, missingTool } from '../../actors/verifier/runners/outcomes.ts';
import type { Gate } from '../../machines/contracts/gate.ts';
import type { Environment } from '../../machines/contracts/processes.ts';
import { withoutTests } from '../../machines/policy/audit.ts';
import { checkEnvironment } from '../../machines/policy/environment.ts';
import { count, listOf } from '../../machines/policy/wording.ts';
import { ok, problem, warning, type Examination, type Finding } from './findings.ts';

const PRELOAD =
  /(?:^|\0)(?:--import|--require|-r|--(?:experimental-)?loader)[=\0]((?:@[\w.-]+\/)?\w[\w.-]*)(?=[/\0]|$)/g;
const NAMED_GATES = 30;
/** What a shell does itself, with no program. */
const SHELL_WORDS = new Set(['cd', 'exit', 'export', 'set', 'unset', 'eval', 'exec', 'true', 'false', 'echo', 'test']);
const NO_TESTS =
  'No gate runs tests, so no verdict can be PASS. Add a "test" script, or declare the checks in ues.config.json.';
const GOES_TO_SHELL =
  'goes to the shell whole: its tools were not looked for, and any edit reruns it. Declare its "inputs" in ues.config.json.';

function preloadedPackages(nodeArgs: string[]): string[] {
  return [...nodeArgs.join('\0').matchAll(PRELOAD)].flatMap(([, name = '']) =>
    isBuiltin(name) || name === 'node' ? [] : name,
  );
}

function toolchainOf({ command }: Gate): string | undefined {
  return /^(pytest|python3|go|cargo|make)(?: [\w ./=-]*)?$/.exec(command)?.[1];
}

/** The packages and programs that a gate names itself. What a shell line or a script goes on to start is not known. */
function missingFrom(gate: Gate, root: string, caller: Environment): string[] {
  const { runner } = gate;
  const cwd = path.resolve(root, gate.cwd);
  const absent = (packages: string[]): string[] => packages.filter((name) => !findPackage(name, cwd));
  switch (runner.kind) {
    case 'steps':
      return runner.gates.flatMap((step) => missingFrom(step, root, caller));
    case 'node-test':
      return absent(preloadedPackages(runner.nodeArgs));
    case 'vitest':
    case 'jest':
      return absent([runner.kind]);
    case 'program':
    case 'each-file': {
      const [program = '', ...args] = runner.argv;
      // An earlier gate may build it.
      if (SHELL_WORDS.has(program) || program.includes('{file}') || (program.includes('/') && gate.after.length > 0))
        return [];
      if (!findProgram([program], cwd, { ...caller, ...gate.env }.PATH).file) return [program];
      return program === 'node' ? absent(preloadedPackages(args)) : [];
    }
    case 'shell': {
      const program = toolchainOf(gate);
      return program && !findProgram([program], cwd, { ...caller, ...gate.env }.PATH).file ? [program] : [];
    }
  }
}

export function checkGates({ settings: { root }, env }: Examination): Finding[] {
  const caller = checkEnvironment(env);
  const { gates, problems, isDeclared } = discoverGates(root, caller);
  const missing = gates.flatMap((gate) => missingFrom(gate, root, caller).map((tool) => missingTool(tool, gate.name)));
  const findings = [...problems, ...missing].map(({ message }) => problem(message));
  if (gates.length === 0) return findings;
  // Nothing is amiss where a gate can only run whole.
  const isAvoidable = (gate: Gate): boolean => gate.role !== 'coverage' && !toolchainOf(gate);
  const wholly = gates
    .filter((gate) => gate.runner.kind === 'shell' && !gate.inputs && isAvoidable(gate))
    .map(({ name }) => name);
  const names = gates.map(({ name }) => name);
  // A gate may run in another form than its script, such as `prettier --check` for `--write`.
  const commands = gates.slice(0, NAMED_GATES).map(({ name, command }) => `${name} runs ${command}`);
  const unrun = gates.map((gate) => ({ gate, tests: { passed: null, skipped: [] } }));
  return [
    ok([`${count(gates.length, 'gate')}: ${listOf(names, NAMED_GATES)}.`, ...commands].join('\n')),
    ...findings,
    ...withoutTests(unrun, isDeclared).map(() => problem(NO_TESTS)),
    ...(wholly.length > 0 ? [warning(`${listOf(wholly)} ${GOES_TO_SHELL}`)] : []),
  ];
}
