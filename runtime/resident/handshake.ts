import { createHmac } from 'node:crypto';
import type { Settings } from '../../actors/shared/actor.ts';
import { digest } from '../../actors/shared/digest.ts';
import type { Identity } from '../../machines/contracts/resident.ts';
import manifest from '../../package.json' with { type: 'json' };

declare const POLICY_VERSION: string;

/** They decide which files git ignores, and what it makes of them. The runtime's own git has its process's variables. */
const READ_BY_GIT = /^(?:HOME|XDG_CONFIG_HOME|GIT_(?:CONFIG.*|ATTR_.*|.*REPLACE_.*|ALTERNATE_.*))$/;

export function identityOf({ root, gitTop = '', stateFolder }: Settings): Identity {
  const forGit = Object.keys(process.env).filter((name) => READ_BY_GIT.test(name));
  return {
    build: `${manifest.version} ${POLICY_VERSION}`,
    root,
    'Node version': `${process.version} ${process.arch}`,
    repository: `${gitTop} ${stateFolder}`,
    'git configuration': digest(JSON.stringify(forGit.sort().map((name) => [name, process.env[name]]))),
    // Checks inherit it, and the files that they write show it.
    umask: process.umask().toString(8),
  };
}

export function differences(ours: Identity, theirs: Identity): string[] {
  return Object.keys({ ...ours, ...theirs }).filter((name) => ours[name] !== theirs[name]);
}

/** On Windows anyone can take a pipe's name. Only its user can read the key. */
export function proofOf(key: string, challenge: string): string {
  return createHmac('sha256', key).update(challenge).digest('base64url');
}
