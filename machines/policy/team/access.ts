import type { Environment } from '../../contracts/processes.ts';
import { TEAM } from './limits.ts';

/** What it takes to reach a team's server. It holds secrets: never print or store it. */
export interface Access {
  url: string;
  key: string;
  publishes: boolean;
}

export type Read<Value> = Value | { problem: string };

const MAKE_A_KEY = 'Make one with "openssl rand -base64 32", and give every machine of the team the same.';

/** It has no query, because the client would take options from that, in place of our time limits. */
function isServerAddress(url: string): boolean {
  try {
    decodeURIComponent(url);
    return /^rediss?:\/\/[^/?#]+(?:\/\d*)?$/.test(url) && new URL(url).hostname !== '';
  } catch {
    return false;
  }
}

export function readKey({ UES_TEAM_KEY = '' }: Environment): Read<{ key: string }> {
  const key = UES_TEAM_KEY.trim();
  if (key === '') return { problem: `UES_TEAM_KEY is not set. ${MAKE_A_KEY}` };
  if (key.length >= TEAM.shortestKey) return { key };
  return { problem: `UES_TEAM_KEY is shorter than ${TEAM.shortestKey} characters. ${MAKE_A_KEY}` };
}

/** No problem quotes a value. */
export function readAccess(variables: Environment): Read<Access> {
  const url = variables.UES_REDIS_URL?.trim() ?? '';
  if (url === '') return { problem: "UES_REDIS_URL is not set. Set it to the address of the team's server." };
  if (!isServerAddress(url)) {
    return {
      problem:
        'UES_REDIS_URL must be redis:// or rediss://, then [user:password@]host[:port][/database], with special characters in the password percent-encoded.',
    };
  }
  const key = readKey(variables);
  if ('problem' in key) return key;
  const publish = variables.UES_TEAM_PUBLISH?.trim().toLowerCase() ?? '';
  if (!['', '0', 'false', '1', 'true'].includes(publish)) return { problem: 'UES_TEAM_PUBLISH must be 1 or 0.' };
  return { url, ...key, publishes: publish === '1' || publish === 'true' };
}

/** The texts that give access. */
export function secretsOfAccess({ url, key }: Access): string[] {
  const { password } = new URL(url);
  return [key, ...(password === '' ? [] : [password, decodeURIComponent(password)])];
}
