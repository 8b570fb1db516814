import type { Gate } from '../../machines/contracts/gate.ts';
import { scriptAssignments } from '../../machines/policy/environment.ts';
import { commandLine } from './runners/outcomes.ts';

/** `command` as a person would run it from the root, with the gate's folder, variables and local programs. */
export function rerunCommand(gate: Gate, command: string): string {
  const needsLocalPrograms = gate.env.npm_lifecycle_event !== undefined && !/^(?:node|npx) /.test(command);
  return [
    ...(gate.cwd === '.' ? [] : [`${commandLine(['cd', gate.cwd])} &&`]),
    ...scriptAssignments(gate.env).map(([name, value]) => `${name}=${commandLine([value])}`),
    needsLocalPrograms ? commandLine(['npx', '-c', command]) : command,
  ].join(' ');
}
