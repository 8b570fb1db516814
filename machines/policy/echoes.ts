import type { Currency } from '../contracts/watch.ts';
import { folderOf } from './paths.ts';
import { isCode } from './weakening-files.ts';

/** Something that changed while the checks ran, and that no check was seen to write. */
export interface Movement {
  path: string;
  /** Whether a check may have done it all the same. */
  mayBeOutput: boolean;
  isNew: boolean;
  isIgnored: boolean;
}

export interface EchoEvidence {
  knownOutputs: ReadonlySet<string>;
  movedLastTime: ReadonlySet<string>;
  acceptsEchoes: boolean;
}

/** Whether a result still stands, and the paths that are taken for output from now on to say so. */
export function currencyOf(movements: Movement[], evidence: EchoEvidence): { currency: Currency; outputs: string[] } {
  const { knownOutputs, movedLastTime, acceptsEchoes } = evidence;
  const isOutput = ({ path, mayBeOutput, isNew, isIgnored }: Movement): boolean =>
    mayBeOutput && (knownOutputs.has(path) || (isIgnored && isNew && !/(?:^|\/)\.env[^/]*$/.test(path)));
  const open = movements.filter((movement) => !isOutput(movement));
  if (open.some(({ mayBeOutput }) => !mayBeOutput)) return { currency: 'edited', outputs: [] };
  // A program may give its output a new name each time.
  const busyFolders = new Set([...movedLastTime].map(folderOf));
  const isEcho = ({ path, isNew }: Movement): boolean =>
    acceptsEchoes && (isNew || movedLastTime.has(path) || (busyFolders.has(folderOf(path)) && !isCode(path)));
  if (open.every(isEcho)) return { currency: 'settled', outputs: open.map(({ path }) => path) };
  return { currency: 'echoed', outputs: [] };
}
