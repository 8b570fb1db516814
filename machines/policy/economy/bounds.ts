/** Every bound of output economy. */
export const ECONOMY = {
  /** Shorter output is left alone, and so is output from which less than this share would go. */
  auto: { leastChars: 2000, leastSaving: 0.15 },
  on: { leastChars: 400, leastSaving: 0 },
  mostChars: 8 * 1024 * 1024,
  mostLines: 300_000,
  /** A longer line belongs to no family, and no pattern reads further into one. */
  lineChars: 500,
  /** Fewer lines than this are not worth a mark. */
  leastOmittedLines: 3,
  charsPerToken: 4,
} as const;
