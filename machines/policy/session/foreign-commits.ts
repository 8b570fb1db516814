export interface History {
  start: string;
  startMs: number;
  head: string;
  /** HEAD's reflog since the task began, newest first, as `COMMIT MESSAGE`. */
  moves: string[];
  /** Those that `start` does not hold, parents first, as `SECONDS COMMIT PARENTS…`. */
  commits: string[];
  /** Those of them that no remote branch holds. */
  local: string[];
}

/** A move of HEAD to a commit that was there already. Every other kind makes one. */
const MAKES_NOTHING =
  /^\w+ (?:checkout:|reset:|(?:pull|merge|rebase)[^:]*(?:: Fast-forward|\((?:start|finish|abort)\):))/;

/**
 * The commits that together hold all of HEAD's history that is not the agent's work. Only a checkout leaves the task's
 * first commit behind: what an amend or a reset drops, the agent has removed.
 */
export function foreignTips({ start, startMs, head, moves, commits, local }: History): string[] {
  // Without a reflog, nothing tells whose commits they are.
  if (moves.length === 0) return [start];
  const commitOf = (move: string): string => move.slice(0, move.indexOf(' '));
  const made = new Set(moves.filter((move) => !MAKES_NOTHING.test(move)).map(commitOf));
  const isLocal = new Set(local);
  /** For each commit of the agent's, or that rests on one: the foreign commits below it. */
  const below = new Map<string, string[]>();
  const tipsOf = (commit: string): string[] => below.get(commit) ?? [commit];
  for (const [seconds, commit = '', ...parents] of commits.map((line) => line.split(' '))) {
    const isNew = isLocal.has(commit) && Number(seconds) * 1000 > startMs;
    if (made.has(commit) || isNew || parents.some((parent) => below.has(parent)))
      below.set(commit, [...new Set(parents.flatMap(tipsOf))]);
  }
  const visited = moves.filter((move) => /^\w+ checkout:/.test(move)).map(commitOf)[0];
  return [visited && !below.has(visited) ? visited : start, ...tipsOf(head)];
}
