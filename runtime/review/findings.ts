import type { Environment } from '../../machines/contracts/processes.ts';
import type { Checkup } from '../../machines/contracts/review.ts';
import type { ReviewHost } from './host.ts';

export interface Examination extends ReviewHost {
  /** The environment that checks would run in. */
  env: Environment;
  signal: AbortSignal | undefined;
}

export type Finding = Omit<Checkup, 'topic'>;

export const ok = (message: string): Finding => ({ level: 'ok', message });
export const warning = (message: string): Finding => ({ level: 'warning', message });
export const problem = (message: string): Finding => ({ level: 'problem', message });
