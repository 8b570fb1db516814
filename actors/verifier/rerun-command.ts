import path from 'node:path';
import type { Gate } from '../../machines/contracts/gate.ts';
import { scriptAssignments } from '../../machines/policy/environment.ts';
import { commandLine } from './runners/outcomes.ts';

/** pnpm's script in `.bin` adds its own folders to NODE_PATH again. */
function assignment([name, value]: [string, string]): string[] {
  if (name !== 'NODE_PATH') return [`${name}=${commandLine([value])}`];
  const own = value.split(path.delimiter).filter((folder) => !folder.includes('/node_modules/.pnpm/'));
  return own.length > 0 ? [`${name}=${commandLine([own.join(path.delimiter)])}`] : [];
}

/** `command` as a person would run it from the root, with the gate's folder, variables and local programs. */
export function rerunCommand(gate: Gate, command: string): string {
  const needsLocalPrograms = gate.env.npm_lifecycle_event !== undefined && !/^(?:node|npx) /.test(command);
  return [
    ...(gate.cwd === '.' ? [] : [`${commandLine(['cd', gate.cwd])} &&`]),
    ...scriptAssignments(gate.env).flatMap(assignment),
    needsLocalPrograms ? commandLine(['npx', '-c', command]) : command,
  ].join(' ');
}
