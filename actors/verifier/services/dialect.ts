import type { SourceChange } from './source-scan.ts';

export interface SourceText {
  /** Absolute. */
  file: string;
  text: string;
}

/** An error in a file. Lines and columns count from one. */
export interface Problem {
  message: string;
  line: number;
  column: number;
}

/** What a language server is asked, whichever protocol it speaks. */
export interface Dialect {
  ping(): Promise<void>;
  /** Servers are told not to watch the disk, which would cost CPU when idle and could lag behind an edit. */
  tellChanges(changes: SourceChange[]): Promise<void>;
  errorsIn(source: SourceText): Promise<Problem[]>;
}
