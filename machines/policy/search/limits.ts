const KB = 1024;
const MB = 1024 * KB;

/** Every bound of listing, discovery and search, once. */
export const SEARCH_LIMITS = {
  /** A larger file is known by its path alone. */
  fileBytes: 4 * MB,
  /** Of data and configuration, only this much is searched. */
  dataChars: 128 * KB,
  /** Text whose lines are this long on average is minified. */
  minifiedLineChars: 1000,
  /** A definition is told from the start of its line. */
  definitionChars: 240,
  headerLines: 16,
  chunkLines: { least: 10, most: 80 },
  wordChars: 64,

  /** Of a longer text, the start and the end are read: this much of each for paths, and for words. */
  referenceChars: 256 * KB,
  queryChars: 8 * KB,
  titleWords: 40,
  pathChars: 500,
  references: 200,
  symbols: 48,
  phrases: 40,
  queryTerms: 256,
  /** A name that fits more files than this grounds none. */
  filesPerName: 2,
  /** In a short task about a small repository, a plain word can ground a file. */
  shortTaskChars: 300,
  smallRepositoryFiles: 300,

  /** What one scan for names or quoted text reads, and how much of that LIGHT goes on to rank. */
  scanBytes: 48 * MB,
  lightBytes: 2 * MB,
  /** Where a short task has already said which file, the rest of the ranking only fills the list. */
  pinnedBytes: 512 * KB,
  /** LIGHT trusts a best file that is this far ahead: e to this power times as likely as the next. */
  clearLead: 1,
  /** Opening a file costs about as much as reading this much. */
  openBytes: 4 * KB,
  /** The files that are read to see whether they hold a quoted text. */
  phraseFiles: 8,
  candidates: 20,
  rangesPerFile: 3,

  /** Less work than this is not worth a thread. */
  poolBytes: 3 * MB,
  segmentBytes: 32 * MB,
  /** More small segments than this are merged. */
  smallSegments: 8,
  smallPostings: 100_000,
  /** The ignore rules outside the repository are not watched, so git is asked again after this long. */
  listingMs: 60_000,
  watchedEmptyFolders: 2000,

  /** A shorter history says too little. */
  commits: { least: 50, most: 5000 },
  commitChars: 400,
  /** A wider commit is about no file in particular. */
  commitFiles: 20,
  historyMs: 10_000,
} as const;
