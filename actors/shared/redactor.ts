import { literalFinder } from '../../machines/policy/redaction/literals.ts';
import {
  redact,
  redactValue,
  redactWithin,
  secretSpans,
  type Finders,
} from '../../machines/policy/redaction/redact.ts';
import { secretsOf } from '../../machines/policy/redaction/values.ts';
import { readDotenvSecrets, type DotenvSecrets } from './dotenv-files.ts';
import { loadSecretlint } from './secretlint.ts';

/** For copies that are stored or sent: never for a file that an agent edits, nor for what decides a verdict. */
export interface Redactor {
  redact(text: string): string;
  /** Keeps the start. The result, with its marker, is at most `maxChars` long. */
  redactWithin(text: string, maxChars: number): string;
  /** Every string of a JSON value. */
  redactValue<T>(value: T): T;
  /** How many secrets the text still holds. */
  scan(text: string): number;
}

/** Knows the secrets of `env`, of this process's environment, and of the project's `.env*` files as they are at each call. */
export async function openRedactor(root: string, env: Record<string, string | undefined> = {}): Promise<Redactor> {
  const library = await loadSecretlint();
  // A secret that has left its file may still be in output.
  const secrets = new Set(
    [...Object.entries(process.env), ...Object.entries(env)].flatMap(([name, value = '']) =>
      secretsOf([name, value], 'environment'),
    ),
  );
  let files: DotenvSecrets | undefined;
  let finders: Finders | undefined;

  const current = (): Finders => {
    if (finders && files?.isCurrent()) return finders;
    const known = secrets.size;
    files = readDotenvSecrets(root);
    for (const secret of files.secrets) secrets.add(secret);
    if (!finders || secrets.size > known) finders = { library, literals: literalFinder([...secrets]) };
    return finders;
  };

  current();
  return {
    redact: (text) => redact(text, current()),
    redactWithin: (text, maxChars) => redactWithin(text, maxChars, current()),
    redactValue: (value) => redactValue(value, current()),
    scan: (text) => secretSpans(text, current()).length,
  };
}
