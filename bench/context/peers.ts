import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expectSuccess, runCommand, runOrThrow, type Place } from '../shared/run-command.ts';
import { cached, npmPlaceOf } from '../subjects/prepare.ts';

export const CODEGRAPH = '@colbymchenry/codegraph@1.6.1';

const OFFLINE = {
  CODEGRAPH_TELEMETRY: '0',
  DO_NOT_TRACK: '1',
  CODEGRAPH_NO_UPDATE_CHECK: '1',
  CODEGRAPH_NO_DOWNLOAD: '1',
  CODEGRAPH_NO_DAEMON: '1',
};

export interface ColdPeer {
  wallMs: number;
  /** It was stopped unfinished, so its real time is longer. */
  isCutShort: boolean;
}

/** The wall time of a first index, with the place's scratch folder for a home. */
export async function timeCodegraph(place: Place, limitMs: number): Promise<ColdPeer> {
  const installed = await cached('context-peer', CODEGRAPH, async (empty) => {
    await runOrThrow(
      ['npm', 'install', '--prefix', '.', '--ignore-scripts', '--no-audit', CODEGRAPH],
      npmPlaceOf(empty),
    );
  });
  const program = join(installed.cwd, 'node_modules', '.bin', 'codegraph');
  const forget = (): void => rmSync(join(place.cwd, '.codegraph'), { recursive: true, force: true });
  forget();
  const run = await runCommand([program, 'init'], { ...place, env: { ...place.env, ...OFFLINE } }, limitMs);
  forget();
  if (!run.timedOut) expectSuccess(run, 'codegraph init');
  return { wallMs: run.wallMs, isCutShort: run.timedOut };
}

/** ripgrep at its fastest: one literal word, and only the names of the files. */
export async function timeRipgrep(place: Place): Promise<number> {
  return (await runOrThrow(['rg', '--files-with-matches', '--fixed-strings', 'unsubscribe', '.'], place)).wallMs;
}

export async function requireRipgrep(): Promise<void> {
  await runOrThrow(['rg', '--version'], { cwd: '.', env: process.env }).catch((error: unknown) => {
    throw new Error('This benchmark needs ripgrep: put `rg` on the PATH.', { cause: error });
  });
}
