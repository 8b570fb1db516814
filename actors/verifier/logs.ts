import { readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../machines/contracts/fault.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { statOf } from '../shared/paths.ts';
import { readFrom } from '../shared/read-from.ts';
import type { Redactor } from '../shared/redactor.ts';

function redactLog(log: string, redactor: Redactor): void {
  const isWhole = statSync(log).size <= LIMITS.keptLogBytes;
  const text = readFrom(log, -LIMITS.keptLogBytes).toString();
  // The first line may start inside a secret.
  const kept = isWhole ? text : `[earlier output dropped]\n${text.slice(text.search(/\s|$/) + 1)}`;
  const redacted = redactor.redact(kept);
  if (redacted !== text) writeFileSync(log, redacted);
}

/** Once their processes have ended: drops the logs that nothing points to, and takes the secrets out of the others. */
export async function keepLogs(
  folder: string,
  isPointedTo: (log: string) => boolean,
  open: () => Promise<Redactor>,
): Promise<void> {
  const logs = statOf(folder) ? readdirSync(folder).map((name) => path.join(folder, name)) : [];
  const kept = new Set(logs.filter(isPointedTo));
  if (kept.size === 0) return rmSync(folder, { recursive: true, force: true });
  for (const log of logs) if (!kept.has(log)) rmSync(log, { force: true });
  const redactor = open();
  for (const log of kept) {
    try {
      redactLog(log, await redactor);
    } catch (error) {
      writeFileSync(log, `The output was dropped, because it could not be redacted: ${messageOf(error)}\n`);
    }
  }
}
