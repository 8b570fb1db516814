import type { Advice } from '../../machines/contracts/advisor.ts';
import type { contextService } from '../../machines/contracts/context.ts';
import type { Client } from '../../machines/contracts/service.ts';
import { namesIn } from '../../machines/policy/advisor/advice.ts';

/** Which of the names in advice the repository lacks. Null where the index cannot say. */
export async function ungroundedIn(
  advice: Advice,
  context: Client<typeof contextService>,
  signal: AbortSignal,
): Promise<string[] | null> {
  const { paths, symbols } = namesIn(advice);
  if (paths.length + symbols.length === 0) return [];
  const found = await context.locate({ paths, symbols }, signal).catch(() => undefined);
  if (!found) return null;
  return [...paths.filter((_, at) => !found.paths[at]), ...symbols.filter((_, at) => !found.symbols[at])];
}
