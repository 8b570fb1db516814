import type { Relation } from '../../../machines/contracts/tools.ts';
import type { SourceChange } from './source-scan.ts';

export interface SourceText {
  /** Absolute. */
  file: string;
  text: string;
}

/** Lines and columns count from one. */
export interface Spot {
  line: number;
  column: number;
}

/** An error in a file. */
export interface Problem extends Spot {
  message: string;
}

/** What a language server is asked, whichever protocol it speaks. */
export interface Dialect {
  ping(): Promise<void>;
  /** Servers are told not to watch the disk, which would cost CPU when idle and could lag behind an edit. */
  tellChanges(changes: SourceChange[]): Promise<void>;
  errorsIn(source: SourceText): Promise<Problem[]>;
  /** Of the symbol at that spot. Each `file` is absolute. */
  placesOf(relation: Relation, source: SourceText, at: Spot): Promise<(Spot & { file: string })[]>;
}
