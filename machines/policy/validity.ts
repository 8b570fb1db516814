import { ABSENT, inputKey, splitKey } from '../contracts/inputs.ts';
import type { Inputs } from '../contracts/receipt.ts';
import { variableOf } from './environment.ts';
import { folderOf, installedPackageOf } from './paths.ts';

/** Fewer inputs than this are cheaper to repeat than to share. */
export const SMALLEST_SET = 8;

/** Why a widened receipt is lost. */
export const WORKSPACE_CHANGED = 'the workspace changed, and it depends on all of it';

/** An input that is no longer what a receipt recorded. */
export interface Difference {
  key: string;
  was: string;
  now: string | undefined;
  /** The bytes of a module may differ freely; this says that the code which ran does. */
  isCode?: boolean;
}

export function differences(inputs: Inputs, now: (key: string) => string | undefined): Difference[] {
  const found: Difference[] = [];
  for (const key in inputs) {
    const was = inputs[key] ?? '';
    if (now(key) !== was) found.push({ key, was, now: now(key) });
  }
  return found;
}

/** The loaders of native packages read this to choose a build, wherever the project lies. */
const C_LIBRARY_HINT = inputKey('file', '/usr/bin/ldd');

/** Whether an input lies outside the root, where a run may have reached it by its own name or from the root. */
export function isElsewhere(key: string): boolean {
  return /^(?:file|dir|stat):(?:\/|[A-Za-z]:)/.test(key) && !installedPackageOf(key) && key !== C_LIBRARY_HINT;
}

/** Without the inputs that tell which paths there are. */
export function withoutPresence(inputs: Inputs): Inputs {
  return Object.fromEntries(Object.entries(inputs).filter(([key]) => !/^(?:path|stat|dir|glob):/.test(key)));
}

export function describeDifference({ key, was, now, isCode }: Difference): string {
  const [kind, subject] = splitKey(key);
  if (kind === 'env' && subject === '*') return 'the environment changed';
  if (kind === 'env') return `the variable ${variableOf(subject)} changed`;
  if (kind === 'tree') return WORKSPACE_CHANGED;
  if (kind === 'glob') return 'the files that match one of its patterns changed';
  if (kind === 'place') return 'it was proven in another folder, and reads files outside the project';
  if (now === ABSENT) return `${subject} is gone`;
  if (was === ABSENT) return `${subject} appeared`;
  if (kind === 'dir') return `the entries of ${subject} changed`;
  if (kind === 'stem') return `an import of ${subject} may now find another file`;
  return isCode ? `code that it runs in ${subject} changed` : `${subject} changed`;
}

/** Names the inputs that other receipts are likely to hold together too: a package's, a folder's, the variables. */
export function groupOf(key: string): string {
  const [kind, subject] = splitKey(key);
  return kind === 'env' ? kind : (installedPackageOf(subject) ?? folderOf(subject));
}
