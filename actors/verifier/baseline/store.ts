import path from 'node:path';
import type { Settings } from '../../shared/actor.ts';
import { digest } from '../../shared/digest.ts';

declare const POLICY_VERSION: string;

/** Where something that was worked out about a baseline is cached. `key` is all that it depends on. */
export function cacheFile({ stateFolder, root }: Settings, kind: string, key: unknown): string {
  return path.join(stateFolder, 'baselines', `${kind}.${digest(JSON.stringify([POLICY_VERSION, root, key]))}`);
}
