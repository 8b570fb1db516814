import type { Brief } from '../../machines/contracts/advisor.ts';
import { secretsOf } from '../../machines/policy/redaction/values.ts';
import type { Settings } from '../shared/actor.ts';
import { openRedactor, type Redactor } from '../shared/redactor.ts';
import { sharedLook } from '../shared/shared-work.ts';
import { committedValues, withheldValues } from './withheld-values.ts';

/** Gives a redactor that forgets no secret: a check may print what only its own environment, or an earlier file, held. */
export function redactorSource(settings: Settings): (brief: Brief, signal: AbortSignal) => Promise<Redactor> {
  const known = new Set<string>();
  const withheld = sharedLook((signal) => withheldValues(settings, signal));
  let open: { redactor: Redactor; secrets: number } | undefined;
  return async (brief, signal) => {
    const variables = brief.environments.flatMap((env) => Object.entries(env));
    for (const secret of variables.flatMap((variable) => secretsOf(variable, 'environment'))) known.add(secret);
    for (const secret of [...(await withheld(signal)), ...(await committedValues(settings, brief, signal))])
      known.add(secret);
    const secrets = known.size;
    if (open?.secrets !== secrets)
      open = { secrets, redactor: await openRedactor(settings.root, settings.env, { more: [...known] }) };
    return open.redactor;
  };
}
