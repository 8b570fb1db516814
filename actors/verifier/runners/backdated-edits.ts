// A build that goes by modification times misses a file that is put back with an old one, as by `mv a.bak a`.
import path from 'node:path';
import * as z from 'zod/mini';
import { StringTable } from '../../../machines/contracts/bulk.ts';
import { inputKey } from '../../../machines/contracts/inputs.ts';
import type { Reason } from '../../../machines/contracts/verdict.ts';
import { listOf } from '../../../machines/policy/wording.ts';
import { digest } from '../../shared/digest.ts';
import { listProjectFiles } from '../../shared/git.ts';
import { statOf } from '../../shared/paths.ts';
import { readRecord, writeRecord } from '../../shared/records.ts';
import { settledAtMs } from '../../shared/signature.ts';
import type { RunnerContext } from './runner.ts';

const GOES_BY_TIME = /(?:^|[\s;&|/])(g?make|cargo|cmake|meson|ninja)(?=\s|$)/;

/** The files as a gate's last build found them. */
const Built = z.object({ atMs: z.number(), digests: StringTable });
type Built = z.infer<typeof Built>;

async function readSources({ root, workspace, launcher }: RunnerContext): Promise<Built> {
  const atMs = launcher.nowMs();
  const files = await listProjectFiles(root);
  const { digests } = await workspace.look({ keys: files.map((file) => inputKey('file', file)) });
  return { atMs, digests: Object.fromEntries(files.map((file, index) => [file, digests[index] ?? ''])) };
}

function backdatedSince(built: Built, now: Built, root: string): string[] {
  return Object.keys(built.digests).filter((file) => {
    const stats = now.digests[file] === built.digests[file] ? undefined : statOf(path.join(root, file));
    // An honest time may lag by a tick of the file system's clock.
    return stats !== undefined && stats.mtimeMs + settledAtMs(stats) - stats.ctimeMs < built.atMs;
  });
}

/** Call before a command runs. The result is why its pass would prove nothing, if so. */
export async function doubtAboutBuild(context: RunnerContext, command: string): Promise<Reason | undefined> {
  const { root, gate, launcher } = context;
  const { settings } = launcher;
  const tool = GOES_BY_TIME.exec(command)?.[1];
  // A copy of the baseline is built from nothing.
  if (!tool || root !== settings.root || !settings.gitTop) return undefined;
  const file = path.join(settings.stateFolder, 'history', `${digest(`${root} ${gate.name}`)}.built`);
  const [built, now] = [readRecord(file, Built), await readSources(context)];
  const backdated = built ? backdatedSince(built, now, root) : [];
  if (backdated.length === 0) return void writeRecord(file, now);
  return {
    code: 'INCOMPLETE_RUN',
    message: `${tool} may have tested an old build: ${listOf(backdated)} changed, but to a modification time from before the last run. Run touch on what changed, and verify again.`,
  };
}
