/** Every bound of the agent's tools. The caps of the surface are the budget's. */
export const TOOL_BOUNDS = {
  /** That a host may list, and the length of one's description. */
  listedTools: 2000,
  descriptionChars: 64 * 1024,
  /** Tools of one capability that evidence moves up. The rest would crowd out every other. */
  favouredAlike: 3,
  /** What one search finds, and what a run's searches may add to its cap. */
  foundTools: 4,
  hydratedTools: 8,
  /** Runs and prefixes that the context engine remembers. */
  sessions: 256,
  taskChars: 2000,
  delegatedTasks: 3,
  /** Of one answer. */
  places: 100,
  placeChars: 300,
  /** That are read to find a symbol without a language server. */
  searchedFiles: 5000,
  /** Of each list that a tool prints. */
  listedRows: 30,
} as const;

/** How many parts of the prefix may change at once. */
export const DRIFT_BUDGETS = { CACHE: 0, BALANCED: 1, TOKEN: 2 } as const;

export const DESCRIPTION_LEARNER = {
  /** Raise it whenever a profile's wording changes: what was learned of the old one no longer holds. */
  schemaVersion: 1,
  leastSamples: 8,
  /** The newest samples of a key that count. */
  window: 24,
  leastPassRate: 0.75,
  mostMisuseRate: 0.1,
  keptSamples: 1000,
} as const;
