import path from 'node:path';
import { statOf } from '../../../actors/shared/paths.ts';
import { STATE_FORMAT } from '../../../machines/policy/paths.ts';
import { checkoutAround, recordNameOf, type Checkout } from '../../session/checkout.ts';
import type { Hook } from './adapter.ts';

export interface Whereabouts {
  checkout: Checkout;
  /** The folder from which to look for the project. */
  start: string;
  /** The session's record, which need not exist. */
  file: string;
  /** Context that waits for the next tool's result. */
  deferred: string;
}

function around(start: string, id: string): Whereabouts {
  const checkout = checkoutAround(start);
  const file = path.join(checkout.state, STATE_FORMAT, recordNameOf(checkout, id));
  return { checkout, start, file, deferred: `${file}.deferred` };
}

/** The agent's own work tree: a host's variable may name the main checkout. A visit to another repository moves nothing. */
export function whereaboutsOf({ id, cwd, folders }: Hook): Whereabouts {
  const [here, ...projects] = [cwd, ...folders].filter((folder) => statOf(folder)).map((folder) => around(folder, id));
  if (!here) throw new Error(`The folder ${cwd} does not exist.`);
  const isHome = ({ file, checkout }: Whereabouts): boolean => checkout.state !== here.checkout.state && !!statOf(file);
  return (statOf(here.file) ? undefined : projects.find(isHome)) ?? here;
}
