import { Fault } from '../../../machines/contracts/fault.ts';
import { adapterOf, ADAPTERS } from '../hooks/adapters.ts';
import { hookWirer } from './wire-hooks.ts';
import { piWirer } from './wire-pi.ts';
import type { Wirer } from './wirer.ts';

export const HOSTS = ['pi', ...Object.keys(ADAPTERS)];

export function wirerOf(host: string, root: string, env: NodeJS.ProcessEnv): Wirer {
  const adapter = adapterOf(host);
  if (adapter) return hookWirer(host, adapter, root, env);
  if (host === 'pi') return piWirer(root);
  throw new Fault('BAD_OPTION', `There is no host "${host}". The hosts are ${HOSTS.join(', ')}.`);
}
