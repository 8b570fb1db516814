// Apart from the job runner, so that the library's types need neither of the optional Redis packages.
export type WorkerEvent =
  | { type: 'ready'; folder: string; node: string }
  | { type: 'started'; files: string[] }
  | { type: 'installing'; command: string }
  | { type: 'finished'; files: string[]; proven: number; failed: number; durationMs: number }
  /** A job that was refused, withdrawn or could not be run; or trouble with the server. */
  | { type: 'note'; text: string };
