import type { Environment } from '../../machines/contracts/processes.ts';
import type { Settings } from '../shared/actor.ts';
import { openRedactor, type Redactor } from '../shared/redactor.ts';

/** Gives a redactor that knows every environment it has been shown: a check may print what only its own holds. */
export function redactorSource({ root, env }: Settings): (environments: Environment[]) => Promise<Redactor> {
  const known = new Map(Object.entries(env));
  let open: { redactor: Redactor; variables: number } | undefined;
  return async (environments) => {
    for (const [given, value] of environments.flatMap((one) => Object.entries(one))) {
      let name = given;
      // Two values of one variable are both secret.
      while (known.has(name) && known.get(name) !== value) name = `_${name}`;
      known.set(name, value);
    }
    const variables = known.size;
    if (open?.variables !== variables)
      open = { variables, redactor: await openRedactor(root, Object.fromEntries(known)) };
    return open.redactor;
  };
}
