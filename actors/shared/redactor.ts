import { redact, redactValue, secretSpans, type Finders } from '../../machines/policy/redaction/redact.ts';
import { knownSecrets, type Variables } from './known-secrets.ts';
import { loadSecretlint } from './secretlint.ts';

/** For copies that are stored or sent: never for a file that an agent edits, nor for what decides a verdict. */
export interface Redactor {
  redact(text: string): string;
  /** Every string of a JSON value. */
  redactValue<T>(value: T): T;
  /** How many secrets the text still holds. */
  scan(text: string): number;
}

interface RedactorOptions {
  usesLibrary?: boolean;
  /** Further values that are secret. */
  more?: string[];
}

/** Knows the secrets of `env`, of this process's environment, and of the project's `.env*` files as they are at each call. */
export async function openRedactor(
  root: string,
  env: Variables = {},
  { usesLibrary = true, more = [] }: RedactorOptions = {},
): Promise<Redactor> {
  const library = usesLibrary ? await loadSecretlint() : () => [];
  const literals = knownSecrets(root, env, more);
  const current = (): Finders => ({ library, literals: literals() });
  return {
    redact: (text) => redact(text, current()),
    redactValue: (value) => redactValue(value, current()),
    scan: (text) => secretSpans(text, current()).length,
  };
}
