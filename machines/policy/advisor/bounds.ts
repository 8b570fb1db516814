// The advisor's bounds. Those on turns and on the size of a packet belong to the budget, in ../budget/turns.ts.

const MINUTE = 60_000;

export const POOL = {
  conversations: 3,
  /** How long `auto` leaves a provider alone after it has failed. */
  restMs: 5 * MINUTE,
  /** A missed deadline is held against the provider only if no more than this of it had gone on our own work. */
  fairWaitShare: 0.5,
  /** How long an observed `ready` holds. */
  readyMs: 5 * MINUTE,
  cachedAdvice: 64,
  cacheMs: 30 * MINUTE,
  /** Runs whose earlier advice is remembered. */
  sessions: 64,
  /** Outside `auto` a consultation may last as long as this many answers: a probe, an opening and two turns. */
  patientAnswers: 4,
  /** For the worker to start, and for the repository to be read. */
  graceMs: 5000,
} as const;

export const ROTATION = {
  turns: 6,
  chars: 160_000,
  errors: 3,
  idleMs: 30 * MINUTE,
  windowShare: 0.8,
  capsuleChars: 12_000,
  rememberedTurns: 12,
} as const;

export const WINDOW = {
  assumedTokens: 32_768,
  leastTokens: 4096,
  mostTokens: 262_144,
  /** Low, as it is for code: an estimate that is too high only rotates early. */
  charsPerToken: 3,
  /** The rest is left for the reply. */
  messageShare: 0.5,
} as const;

export const EVIDENCE_CHARS = {
  diff: 16_000,
  'failed-output': 8000,
  'tool-output': 8000,
  'verifier-output': 6000,
  'file-excerpt': 4000,
  'repo-summary': 4000,
  'telemetry-summary': 4000,
  'test-names': 2000,
} as const;
export type EvidenceKind = keyof typeof EVIDENCE_CHARS;

export const EVIDENCE = {
  exchange: { requests: 4, chars: 24_000 },
  run: { requests: 8, chars: 60_000 },
  /** A part that is shorter than this is of no use, and is refused. */
  leastChars: 200,
  /** Requests in one reply that are answered one by one. */
  heard: 10,
  targetChars: 200,
  /** Of an excerpt that is asked for by one line. */
  linesBefore: 10,
} as const;

export const MATERIAL = {
  /** Settings files that git is asked about, the shallowest first; of the ignored ones, those whose values are withheld. */
  settingsFiles: 2000,
  ignoredFiles: 100,
  settingsBytes: 16 * 1024,
  /** Of one row of a packet. */
  rowChars: 1000,
  changedFiles: 60,
  contextFiles: 12,
  failures: 20,
  fileBytes: 1024 * 1024,
  logBytes: 4 * 1024 * 1024,
  diffMs: 500,
  /** A line this long that has left a file which is never sent marks the file that it went to. */
  movedLineChars: 8,
} as const;

export const ADVICE = {
  rows: 10,
  rowChars: 1500,
  /** As the agent gets it. */
  chars: 6000,
  checkedNames: 40,
} as const;

export const LEARNER = {
  leastSamples: 8,
  keptSamples: 40,
  /** Of benefit less harm, for each sample. */
  moreTurnsFrom: 0.5,
  fewerTurnsUpTo: 0.1,
} as const;
