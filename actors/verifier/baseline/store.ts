import path from 'node:path';
import type { Settings } from '../../shared/actor.ts';
import { digest } from '../../shared/digest.ts';
import { writeRecord } from '../../shared/records.ts';
import type { BaselineSources } from './copy.ts';

declare const POLICY_VERSION: string;

/** Where something that was worked out about a baseline is cached. `key` is all that it depends on. */
export function cacheFile({ stateFolder, root }: Settings, kind: string, key: unknown): string {
  return path.join(stateFolder, 'baselines', `${kind}.${digest(JSON.stringify([POLICY_VERSION, root, key]))}`);
}

/** What is compared later must not be altered, so a record that holds a secret is worked out again instead. */
export async function cacheUnlessSecret(
  { settings, env }: BaselineSources,
  file: string,
  value: unknown,
): Promise<void> {
  try {
    const redactor = await (await import('../../shared/redactor.ts')).openRedactor(settings.root, env);
    if (JSON.stringify(redactor.redactValue(value)) === JSON.stringify(value)) writeRecord(file, value);
  } catch {
    // Nor is one cached that could not be searched.
  }
}
