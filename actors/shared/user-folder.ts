import { homedir } from 'node:os';
import path from 'node:path';
import type { Environment } from '../../machines/contracts/processes.ts';

const PLACES = {
  config: { variable: 'XDG_CONFIG_HOME', underHome: '.config' },
  cache: { variable: 'XDG_CACHE_HOME', underHome: '.cache' },
  data: { variable: 'XDG_DATA_HOME', underHome: '.local/share' },
};

/** A folder of the user's own. A relative path would lead into the repository, so it counts for nothing. */
export function userFolder(env: Environment, kind: keyof typeof PLACES): string | undefined {
  const { variable, underHome } = PLACES[kind];
  const named = env[variable] ?? '';
  if (path.isAbsolute(named)) return path.join(named, 'ues');
  const home = env.HOME ?? env.USERPROFILE ?? homeOfAccount();
  return path.isAbsolute(home) ? path.join(home, underHome, 'ues') : undefined;
}

function homeOfAccount(): string {
  try {
    return homedir();
  } catch {
    // A container may run under a user id that has no account.
    return '';
  }
}
