import { messageOf } from '../../machines/contracts/fault.ts';
import type { Failure, VerifyResult } from '../../machines/contracts/verdict.ts';
import { openRedactor, type Redactor } from '../shared/redactor.ts';
import type { Variables } from '../shared/known-secrets.ts';

/** Takes the secrets out of what is about to be shown. Where they cannot be known, it withholds the text and says why. */
export interface Censor {
  text: (text: string) => string;
  failure(failure: Failure): Failure;
  /** Only its free text changes: paths and codes stay usable. */
  result<Result extends VerifyResult>(result: Result): Result;
  /** For text that was made of censored parts. Making it may have joined the pieces of a secret. */
  rendered(text: string): string;
  /** How many secrets the text holds. Undefined if it could not be scanned. */
  scan(text: string): number | undefined;
}

export interface CensorOptions {
  /** Its secrets are known, with those of this process and of the project's `.env*` files. */
  env?: Variables;
  /** False spares loading secretlint, for text that quotes no output of a check. */
  usesLibrary?: boolean;
}

export async function openCensor(root: string, { env, usesLibrary }: CensorOptions = {}): Promise<Censor> {
  const opened = await openRedactor(root, env, { usesLibrary }).catch((error: unknown) => ({ error }));
  function attempt<T>(use: (redactor: Redactor) => T, otherwise: (cause: string) => T): T {
    try {
      return 'error' in opened ? otherwise(messageOf(opened.error)) : use(opened);
    } catch (error) {
      return otherwise(messageOf(error));
    }
  }
  const text = (given: string): string =>
    attempt(
      (redactor) => redactor.redact(given),
      (cause) => `[withheld: ${cause}]`,
    );
  const failure = (given: Failure): Failure => ({
    ...given,
    test: text(given.test),
    message: text(given.message),
    rerun: text(given.rerun),
  });
  return {
    text,
    failure,
    result: (given) => ({
      ...given,
      reasons: given.reasons.map(({ code, message }) => ({ code, message: text(message) })),
      failures: given.failures.map(failure),
      notes: given.notes.map(text),
    }),
    rendered: (given) =>
      attempt(
        (redactor) => redactor.redact(given),
        () => given,
      ),
    scan: (given) =>
      attempt<number | undefined>(
        (redactor) => redactor.scan(given),
        () => undefined,
      ),
  };
}
