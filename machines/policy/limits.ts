const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;

/** Every bound of the runtime, once. */
export const LIMITS = {
  mailboxSize: 4096,
  /** Of one supervisor. A run has two calls in a mailbox at most. */
  openRuns: 2000,
  /** The different pins that are being taken or compared at one time. */
  pinsAtOnce: 8,
  /** The share of its time limit by which a call may be off the others that share its verification. */
  sharedLimitSlack: 0.05,
  callTimeoutMs: 30 * SECOND,
  scanTimeoutMs: 10 * MINUTE,
  /** For calls that last as long as the project's tests do. */
  longCallTimeoutMs: 24 * HOUR,
  verifyTimeoutMs: HOUR,
  /** How long after its own time limit a verification may take to answer. */
  verifyGraceMs: 15 * SECOND,
  /** How long closing waits for a cancelled verification to save what had passed. */
  windDownMs: 5 * SECOND,
  workerStartTimeoutMs: 30 * SECOND,
  workerPingTimeoutMs: 10 * SECOND,
  restarts: 3,
  restartWindowMs: MINUTE,
  firstBackOffMs: 25,
  /** Times that one request is put to an actor when workers die under it. */
  verifyAttempts: 3,
  /** Times that a test runs in one verification while its inputs keep moving. */
  rounds: 3,
  /** How long a caller waits for the resident's handshake, and then for each of its pulses. */
  residentGreetingMs: SECOND,
  residentSilenceMs: 3 * SECOND,
  /** The holder of a work tree's lock gives a sign of life as often, and counts as stopped after `lockSilenceMs`. */
  residentPulseMs: 250,
  lockSilenceMs: 5 * SECOND,
  /** Times that the pause before a new claim of the socket grows. */
  residentPauses: 4,
  residentCallers: 256,
  /** macOS has 104 bytes for it, with the closing zero. */
  socketPathBytes: 103,
  /** How long inputs must be left alone before a watch looks at them, and the longest that it waits for that. */
  watchQuietMs: 20,
  watchStormMs: SECOND,
  /** Other events wait this long, or this many times as long as a rescan takes. */
  watchPatienceMs: 100,
  watchRestFactor: 5,
  watchPollMs: 500,
  /** After this many events the tree is watched anew. Linux queues 16,384 by default. */
  watchFloodEvents: 4096,
  /** Times that a watch verifies again before it takes what changes each time for output, and the step between its pauses. */
  watchEchoes: 3,
  watchEchoPauseMs: SECOND,
  hintedPaths: 64,
  /** Paths that a watch remembers as a person's, or as the checks' output. */
  attributedPaths: 1000,
  /** How often a run is checked for stale inputs, once a file has changed under it. */
  staleCheckMs: 100,
  /** Verdicts that wait for a slow reader. The oldest go first. */
  unreadVerdicts: 64,
  serviceStartTimeoutMs: 30 * SECOND,
  serviceHealthTimeoutMs: 2 * SECOND,
  /** A first answer includes loading the project. */
  serviceAnswerTimeoutMs: 2 * MINUTE,
  /** Runs after which a warm runner is replaced, which bounds what it can pile up. */
  warmRuns: 100,
  serviceIdleMs: 10 * MINUTE,
  /** Times in a row that a lost server is replaced before its service rests. */
  serviceRestarts: 2,
  /** The edited files that the static rung looks at for one gate, and the hints that it gives in all. */
  hintedFiles: 20,
  hints: 10,
  receiptsPerUnit: 8,
  /** Of exported receipts. */
  archiveChars: 256 * 1024 * 1024,
  stateBytes: 256 * 1024 * 1024,
  /** Of progress: a note's length, and the running checks that a live view names. */
  noteChars: 160,
  lanes: 8,
  /** The notes that one verification shows, and the failures that it streams in full. */
  compactNotes: 20,
  detailedNotes: 200,
  compactFailures: 3,
  detailedFailures: 20,
  /** The secrets in longer progress are not counted. They are redacted all the same. */
  scannedProgressChars: 1024 * 1024,
  /** A report reads whole journals, newest first, until it has this many entries. */
  reportedEntries: 100_000,
  /** Of each list in a report. */
  reportRows: 5,
  /** Of one journal. It loses its older half when it is full. */
  journalBytes: 16 * 1024 * 1024,
  allJournalsBytes: 64 * 1024 * 1024,
  keptJournals: 40,
  /** A batch is written after this long, or at this many entries. */
  journalBatchMs: 100,
  journalBatchEntries: 1000,
  /** How often an open page is told of new journals, and how many parts of one it holds before it forgets the oldest. */
  journalListMs: 500,
  shownJournalParts: 3,
  /** The actors for which a host's inspector keeps the same `actorRef`. */
  inspectedActors: 4096,
  keptLogFolders: 20,
  /** The end of a longer log is kept. */
  keptLogBytes: 8 * 1024 * 1024,
  /** Folders whose identity is noted before the checks run. */
  learnedFolders: 5000,
  traceBytes: 64 * 1024 * 1024,
  treeEntries: 1_000_000,
  parsedFileBytes: 4 * 1024 * 1024,
  findingsPerUnit: 20,
  messageChars: 4000,
  pathChars: 4096,
  dotenvBytes: 1024 * 1024,
  /** Files that are measured on the baseline after one failed verification. */
  baselineUnits: 10,
  /** They get this long, and as long again as they took to fail, up to `baselineRunMs`. */
  baselineFloorMs: 3 * SECOND,
  baselineRunMs: 30 * SECOND,
  /** Of ignored files, in a copy of the baseline. */
  baselineIgnoredBytes: 64 * 1024 * 1024,
  /** Tests that one reason or note about changed tests names. */
  namedTestChanges: 20,
  taskChars: 8 * 1024 * 1024,
  planBytes: 64 * 1024,
  /** Of the uncommitted work that a run copies: in all, and before its first turn. */
  pinned: { bytes: 512 * 1024 * 1024, files: 50_000 },
  pinnedAtOnce: { bytes: 16 * 1024 * 1024, files: 300 },
  /** How long the copy of an uncommitted file is kept after a run has changed that file. */
  uncommittedKeptMs: 30 * 24 * HOUR,
  /** More than these add nothing to a budget or a pack. */
  groundedFiles: 2000,
  /** Of those, the ones that are read to tell whether they are sensitive. The others are judged by their paths. */
  inspectedFiles: 200,
  keptSetbacks: 4,
  keptFailures: 50,
  /** Of each list in a run's record. */
  recordRows: 100,
  countedFailures: 1000,
  /** Editing turns that `ues run` gives an agent: by default, and at most. */
  attempts: 3,
  mostAttempts: 10,
  agentTurnMs: HOUR,
  /** A child agent's time by default; the characters of its report, and the changed files that its hand-off names. */
  childMs: 15 * MINUTE,
  reportChars: 6000,
  namedChanges: 20,
  /** Linux refuses an argument of 128 KiB. */
  argumentBytes: 120 * 1024,
  /** Times that the stop gate sends an agent back, for one task. */
  stopBlocks: 3,
  /** How long it waits for a verdict: by default, which leaves its answer within a minute, and the most that can be set. */
  stopWaitMs: 55 * SECOND,
  longestStopWaitMs: HOUR,
  /** Of a host's deadline, the shares after which a hook stops waiting, and gives up on its own work too. */
  hookWaitShare: 0.8,
  hookGiveUpShare: 0.92,
  /** For the events of a hook host other than its stop, and for the context that one of them takes. */
  hookDeadlineMs: 30 * SECOND,
  hookChars: 8000,
  /** Git keeps a tree that nothing refers to for two weeks. */
  sessionKeptMs: 7 * 24 * HOUR,
  /** Of the uncommitted work in a session's baseline. */
  frozen: { bytes: 64 * 1024 * 1024, files: 5000 },
  /** How long background proof waits for a further edit, and for a shell command of whose end it is not told. */
  backgroundQuietMs: 100,
  backgroundHoldMs: 10 * MINUTE,
  /** Of a resident that a hook has started. */
  residentIdleMs: 10 * MINUTE,
  residentStartMs: 5 * SECOND,
  rememberedTasks: 200,
  /** A read or search result longer than this goes to the evidence store, and only its start is handed on. */
  spillChars: 32_000,
  reusedLookups: 512,
  grepMatches: 10_000,
  /** Of the user's settings, and of a site profile. */
  settingsBytes: 1024 * 1024,
  settableTokens: 100_000_000,
  /** The advisor's deadline for one answer: by default, and the most that can be set. */
  adviceMs: 2 * MINUTE,
  longestAdviceMs: HOUR,
  /** What a hanging advisor can cost a run in `auto`, by default. */
  adviceWaitMs: 20 * SECOND,
  probeMs: 10 * SECOND,
  /** Requests for one answer, the first wait between them, and the longest that a server may ask for. */
  adviceAttempts: 3,
  adviceBackOffMs: 250,
  adviceRetryWaitMs: 2 * SECOND,
  adviceChars: 256 * 1024,
  /** A stream spends some 300 bytes on each token, thinking included. */
  adviceWireBytes: 32 * 1024 * 1024,
  modelListBytes: 4 * 1024 * 1024,
  errorBodyBytes: 64 * 1024,
  /** Of a provider's own words, in a cause. */
  quotedChars: 300,
  /** How long a chat page may take to show its composer, or to react to a question. */
  pagePatienceMs: 15 * SECOND,
  pagePollMs: 100,
  /** How long an answer must stand still after the site's own sign of its end. */
  pageSettleMs: 500,
  loginMs: 10 * MINUTE,
  /** How long the composer must stay on show for a sign-in to count. */
  signedInMs: 1500,
  /** How long a browser with no conversation is kept, and how long it gets to save its profile. */
  browserIdleMs: 5 * SECOND,
  browserExitMs: 3 * SECOND,
  profileLockStaleMs: 4 * SECOND,
} as const;
