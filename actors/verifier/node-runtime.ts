import { realpathSync } from 'node:fs';
import type { Environment } from '../../machines/contracts/processes.ts';
import { runProgram } from '../shared/program.ts';
import { findProgram } from './recorder/node-program.ts';

export interface NodeRuntime {
  file: string;
  /** Version, platform and architecture: part of every gate's identity. */
  identity: string;
  major: number;
  stripsTypes: boolean;
}

const ASK_TIMEOUT_MS = 20_000;
const FACTS = '[process.execPath, process.version, process.platform, process.arch, process.features.typescript]';

function runtimeFrom([file, version, platform, arch, typescript]: unknown[]): NodeRuntime {
  return {
    file: String(file),
    identity: [version, platform, arch].join(' '),
    major: Number.parseInt(String(version).slice(1), 10),
    stripsTypes: Boolean(typescript),
  };
}

/** The Node that a script in `cwd` would get. A version manager's shim has to be asked. */
export async function findNode(cwd: string, env: Environment): Promise<NodeRuntime> {
  const { file } = findProgram(['node'], cwd, env.PATH);
  if (file !== undefined && realpathSync(file) !== process.execPath) {
    const argv = [file, '-p', `JSON.stringify(${FACTS})`];
    const ran = await runProgram({ argv, cwd, env: { ...env, NODE_OPTIONS: '' }, timeoutMs: ASK_TIMEOUT_MS });
    if (ran.code !== 0) throw new Error(ran.complaint);
    return runtimeFrom(JSON.parse(new TextDecoder().decode(ran.output)) as unknown[]);
  }
  const { typescript } = process.features as { typescript?: unknown };
  return runtimeFrom([process.execPath, process.version, process.platform, process.arch, typescript]);
}
