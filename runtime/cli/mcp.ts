import { existsSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import path from 'node:path';
import { Fault, findRoot } from '../index.ts';

interface McpBundle {
  serveMcp(root: string, signal: AbortSignal): Promise<void>;
}

/** Some hosts start their servers in the home folder, all of which would then be indexed and watched. */
function isNoProject(root: string): boolean {
  const isWide = root === homedir() || root === path.dirname(root);
  return isWide && !existsSync(path.join(root, 'package.json'));
}

export async function mcpCommand(flags: { root?: string }, signal: AbortSignal): Promise<void> {
  const folder = path.resolve(flags.root ?? '.');
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new Fault('BAD_OPTION', `--root: ${folder} is not a folder.`);
  const root = findRoot(folder);
  if (flags.root === undefined && isNoProject(root))
    throw new Fault('BAD_OPTION', `The server was started in ${root}, which is no project. Give it --root FOLDER.`);
  // The server and its libraries are a bundle of their own, so that no other command pays for them.
  await (createRequire(import.meta.url)('./mcp.cjs') as McpBundle).serveMcp(root, signal);
}
