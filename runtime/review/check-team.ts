import { loadPeer } from '../../actors/shared/team/server.ts';
import { teamVariables } from '../../machines/policy/environment.ts';
import { readAccess, readKey } from '../../machines/policy/team/access.ts';
import { ok, problem, warning, type Examination, type Finding } from './findings.ts';

/** It connects to nothing. */
export async function checkTeam({ env, settings }: Examination): Promise<Finding[]> {
  const variables = teamVariables(env, settings.env);
  if (!variables.UES_REDIS_URL?.trim()) {
    const key = readKey(variables);
    if (variables.UES_TEAM_KEY?.trim() && 'problem' in key) return [problem(key.problem)];
    if (/^(?:1|true)$/i.test(variables.UES_TEAM_PUBLISH?.trim() ?? ''))
      return [warning("UES_TEAM_PUBLISH is on, but nothing is published. Set UES_REDIS_URL to the team's server.")];
    return [ok('UES_REDIS_URL is not set, so no server is used.')];
  }
  const access = readAccess(variables);
  if ('problem' in access) return [problem(access.problem)];
  await Promise.all([loadPeer('ioredis', import('ioredis')), loadPeer('bullmq', import('bullmq'))]);
  const role = access.publishes ? 'reads and publishes' : 'only reads';
  return [ok(`This machine ${role} receipts, at ${new URL(access.url).host}. No request was made.`)];
}
