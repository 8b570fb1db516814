import path from 'node:path';
import { globKey, type GlobQuery } from '../../../machines/contracts/inputs.ts';
import { LOST_EVENTS, type RecordedEvent } from '../../../machines/contracts/recording.ts';
import { Footprint } from '../../../machines/policy/footprint.ts';
import { digestOfList } from '../../shared/digest.ts';
import { statOf, toPosix } from '../../shared/paths.ts';
import { readFrom } from '../../shared/read-from.ts';
import type { Workspace } from '../peers.ts';

const NEWLINE = 10;

export function newFootprint(root: string, runner?: Footprint): Footprint {
  return new Footprint(toPosix(root), runner);
}

/** The files that match, which become an input just as they are seen now. */
export async function globInto(footprint: Footprint, workspace: Workspace, query: GlobQuery): Promise<string[]> {
  const files = await workspace.glob(query);
  footprint.addKey(globKey(query), digestOfList(files));
  return files;
}

/** A footprint of something that nobody watched. */
export function unobserved(root: string, cause: string, tool: string | null = null): Footprint {
  const footprint = newFootprint(root);
  footprint.add(['opaque', cause, tool]);
  return footprint;
}

/** Adds a log's whole lines from `offset` on, and returns where they end. A damaged log widens the receipt. */
export function foldEventLog(footprint: Footprint, log: string, offset = 0): number {
  try {
    const bytes = readFrom(log, offset);
    const end = bytes.lastIndexOf(NEWLINE) + 1;
    const reviver = path.sep === '/' ? undefined : withPosixPaths;
    const lines = bytes.toString('utf8', 0, Math.max(0, end - 1));
    // Thousands of events a test, from our own recorder: they are not parsed against a schema one by one.
    for (const event of JSON.parse(`[${lines.replaceAll('\n', ',')}]`, reviver) as RecordedEvent[])
      footprint.add(event);
    offset += end;
  } catch {
    footprint.add(['opaque', 'its recording is damaged', null]);
  }
  if (statOf(log + LOST_EVENTS)) footprint.add(['opaque', 'its recording could not be written', null]);
  if (!footprint.wasRecorded) footprint.add(['opaque', 'it ran unrecorded', null]);
  return offset;
}

function withPosixPaths(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? toPosix(value) : value;
}
