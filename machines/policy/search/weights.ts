/** A file's score is the sum of its signals times these: with a history, and without. docs/search.md has the fit. */
export const WEIGHTS = {
  /** It is source, or of the kind that a short task asks for. */
  source: [6.4, 6.9],
  /** BM25 of the whole file. */
  words: [1.9, 3],
  /** The same, of the words in backticks. */
  marked: [0.9, 0.9],
  /** BM25 of its best chunk. */
  chunk: [2, 2.4],
  /** It joins neighbouring words of the task into one identifier. */
  compounds: [0.6, 0.7],
  /** It defines a name that the task calls. */
  defines: [0.7, 0.8],
  /** Words in its name. */
  name: [1.1, 1.8],
  /** Words in its folders. */
  folder: [0.5, 0.6],
  /** The task gives its path. */
  path: [2.5, 2.5],
  /** A stack frame, by its nearness to the fault. */
  frame: [1.9, 1.5],
  /** It holds quoted text. */
  quote: [0.6, 0.6],
  /** It holds a piece of a pasted message. */
  message: [1.5, 1.6],
  /** Commits with messages like the task changed it. */
  commits: [1.4, 0],
  /** BM25 of the messages of all its commits. */
  vocabulary: [1.7, 0],
  /** It changed lately. */
  recency: [0.5, 0],
  /** It changes often, which the three above overrate. */
  churn: [-0.3, 0],
  /** Log of its size. */
  size: [0, 0.2],
  /** It is an index or __init__ file. */
  index: [-0.9, -0.8],
  /** Type declarations or styles, where the task speaks of neither. */
  aside: [-2.3, -2.4],

  // These are set, not fitted. The fit's tasks are reports of bugs, which name files that they do not mean.
  /** A short task names it. */
  named: [20, 20],
  /** It is one of the few that hold what a short task quotes. */
  sought: [10, 10],
  /** It is generated, or an asset. */
  unedited: [-3, -3],
} as const;

export type Signal = keyof typeof WEIGHTS;
