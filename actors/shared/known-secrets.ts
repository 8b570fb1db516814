import { literalFinder } from '../../machines/policy/redaction/literals.ts';
import type { Finder } from '../../machines/policy/redaction/redact.ts';
import { secretsOf } from '../../machines/policy/redaction/values.ts';
import { readDotenvSecrets, type DotenvSecrets } from './dotenv-files.ts';

export type Variables = Record<string, string | undefined>;

/** Gives a finder of the secrets in `env`, in this process's environment, and in the project's `.env*` files as they are then. */
export function knownSecrets(root: string, env: Variables, more: Iterable<string> = []): () => Finder {
  // It only grows: a secret that has left its file may still be in output.
  const secrets = new Set(
    [...Object.entries(process.env), ...Object.entries(env)].flatMap(([name, value = '']) =>
      secretsOf([name, value], 'environment'),
    ),
  );
  for (const secret of more) secrets.add(secret);
  let files: DotenvSecrets | undefined;
  let finder: Finder | undefined;
  return () => {
    if (finder && files?.isCurrent()) return finder;
    const known = secrets.size;
    files = readDotenvSecrets(root);
    for (const secret of files.secrets) secrets.add(secret);
    if (!finder || secrets.size > known) finder = literalFinder([...secrets]);
    return finder;
  };
}
