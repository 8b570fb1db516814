import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { RecordedEvent } from '../../../../machines/contracts/recording.ts';
import type { Project } from './api.ts';

/** The files that Vite loads variables from. */
export function dotenvInputs({ vite: { config } }: Project): RecordedEvent[] {
  const { envDir, envPrefix, mode } = config;
  if (envDir === false) return [];
  const files = ['.env', '.env.local', `.env.${mode}`, `.env.${mode}.local`].map((name) => path.join(envDir, name));
  const expanded = files
    .flatMap((file) => (existsSync(file) ? [...readFileSync(file, 'utf8').matchAll(/\$\{?(\w+)/g)] : []))
    .map(([, name = '']): RecordedEvent => ['env', name]);
  // Through an expansion, or under another prefix, any line may reach a test.
  const countsBytes = expanded.length > 0 || envPrefix !== undefined;
  return [...expanded, ...files.map((file): RecordedEvent => (countsBytes ? ['read', file, null] : ['dotenv', file]))];
}
