import * as z from 'zod/mini';
import { CALL, checkAgainst, folder } from '../options.ts';

export interface VisualizerOptions {
  /** The project's folder. */
  root: string;
  /** A free one by default. */
  port?: number;
  /** The one to open with, such as `supervisor.journal`. By default the page follows the latest. */
  journal?: string;
  /** Its secrets are kept off the page, as are those of `process.env` and of the project's `.env*` files. */
  env?: NodeJS.ProcessEnv;
  /** Aborts the opening only. */
  signal?: AbortSignal;
}

/** It keeps its process alive until it is closed. */
export interface Visualizer extends AsyncDisposable {
  /** It holds the token: whoever has it, on this machine, can read the journals. */
  url: string;
  /** What is amiss with the state folder. */
  notes: string[];
  close(): Promise<void>;
}

/** Serves the page of `ues inspect` on loopback. It reads journals only, so it shows supervisors of any process. */
export async function openVisualizer(options: VisualizerOptions): Promise<Visualizer> {
  const range = 'a whole number from 0 to 65535';
  const schema = z.strictObject({
    root: folder,
    port: z.optional(z.int(range).check(z.minimum(0, range), z.maximum(65_535, range))),
    journal: z.optional(z.string("a journal's id")),
    ...CALL,
  });
  checkAgainst(schema, 'openVisualizer', options);
  return await (await import('./server.ts')).serveVisualizer(options);
}
