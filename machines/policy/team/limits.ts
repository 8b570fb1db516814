const SECOND = 1000;
const MINUTE = 60 * SECOND;
const DAY = 24 * 60 * MINUTE;
const MIB = 1024 * 1024;

/** Every bound of a team's server, jobs and workers, once. */
export const TEAM = {
  shortestKey: 32,
  /** For a connection, and for each exchange on it. */
  answerMs: 3 * SECOND,
  /** For all of one gate's receipts, in either direction. */
  transferMs: 10 * SECOND,
  uploadMs: 2 * MINUTE,
  /** What one exchange carries, unless a single file is larger. */
  exchangeRecords: 100,
  exchangeBytes: 2 * MIB,
  receiptsPerUnit: 4,
  receiptsKeptMs: 14 * DAY,
  filesKeptMs: DAY,
  /** Of one record, packed or unpacked, and so of one file. */
  recordBytes: 64 * MIB,
  /** An archive has one for each gate. */
  archiveParts: 100_000,
  treeFiles: 200_000,
  treeBytes: 1024 * MIB,
  /** A larger ignored file is taken for data, and not for someone's settings. */
  settingsBytes: 16 * 1024,
  /** More jobs even out the workers' loads; fewer start the runner less often. */
  jobsPerWorker: 3,
  filesPerJob: 64,
  /** How often the asker counts the workers and renews its order, and a worker shows that it is at a job. */
  pulseMs: SECOND,
  /** An order that is not renewed for this long is gone, and its jobs stop. */
  orderMs: 15 * SECOND,
  /** With no worker at any of its jobs for this long, the asker runs the rest itself. */
  silenceMs: 15 * SECOND,
  /** BullMQ's lock on a job, and how often it looks for jobs whose worker has died. */
  lockMs: 6 * SECOND,
  stalledCheckMs: 2 * SECOND,
  keptEvents: 2000,
  /** For an install, and for the files of one job. */
  jobMs: 15 * MINUTE,
  /** A job that is older is not begun. */
  jobValidMs: DAY,
  /** The projects that one worker keeps a checkout of, and the workers that can share one folder. */
  checkouts: 4,
  seats: 64,
  seatStaleMs: MINUTE,
} as const;
