// Words a receipt's inputs for a clone in another folder, under another home. Paths are POSIX.
// Where a path can be read in two ways, both become inputs.
import { posix } from 'node:path';
import { ABSENT, inputKey, splitKey } from '../../contracts/inputs.ts';
import type { Inputs } from '../../contracts/receipt.ts';
import { TOOLS_HOME } from '../environment.ts';
import { installedPackageOf, isWithin } from '../paths.ts';
import { isElsewhere } from '../validity.ts';

export interface Place {
  root: string;
  home: string | undefined;
}

/** What the receiver must add for its own place. */
export interface Surroundings {
  /** Of the root in its file system. */
  depth: number;
  /** The searches upwards that found nothing as far as the top, as keys from there. */
  absentAtTop: string[];
  /** Keys from the home folder, with their digests. */
  atHome: Inputs;
}

const PLACE = inputKey('place', '.');
const OF_THE_SYSTEM = /^\/(?:usr|lib(?:32|64)?|s?bin|etc)(?=\/)/;
const IS_A_PATH = /^(?!env:|glob:|place:)/;

const depthOf = (root: string): number => root.split('/').length - 1;

const isInstalled = (file: string): boolean => installedPackageOf(`${file}/`) !== undefined;

/** A package that is installed above the root was found from the root, so each clone must look at its own. */
function isInstalledAbove(file: string, root: string): boolean {
  return isInstalled(file) && isWithin(root, file.slice(0, file.indexOf('/node_modules/')) || '/');
}

/** Its path from the home folder, unless it is part of the same work as the root. */
function fromHome(file: string, { root, home }: Place): string | undefined {
  if (!home || file === home || !isWithin(file, home) || isWithin(file, root)) return undefined;
  const rest = posix.relative(home, file);
  return isWithin(root, posix.join(home, rest.split('/')[0] ?? '')) || isInstalled(rest) ? undefined : rest;
}

/** `modules` are those that count by their code. They keep their names, and so one outside the root keeps its place. */
export function leaving(recorded: Inputs, modules: string[], place: Place): Surroundings & { inputs: Inputs } {
  const { root } = place;
  const [inputs, atHome]: [Inputs, Inputs] = [{}, {}];
  const usesHome = inputKey('env', TOOLS_HOME) in recorded;
  for (const [key, digest] of Object.entries(recorded)) {
    const [kind, subject] = splitKey(key);
    if (!IS_A_PATH.test(key) || !/^(?:\.\.)?\//.test(subject) || !posix.isAbsolute(root)) {
      inputs[key] = digest;
      continue;
    }
    const file = posix.resolve(root, subject);
    const isMoved = isInstalledAbove(file, root);
    const system = OF_THE_SYSTEM.exec(file)?.[0];
    if (!isMoved) inputs[key] = digest;
    if (isMoved || (isElsewhere(key) && !isInstalled(file) && (!system || isWithin(root, system))))
      inputs[inputKey(kind, posix.relative(root, file) || '.')] = digest;
    // Node itself looks for a missing package in these two.
    const belowHome = usesHome || /\/\.node_(?:modules|libraries)/.test(file) ? fromHome(file, place) : undefined;
    if (belowHome !== undefined) atHome[inputKey(kind, belowHome)] = digest;
  }
  delete inputs[inputKey('env', TOOLS_HOME)];
  const isPosix = posix.isAbsolute(root);
  if (isPosix && !modules.some((module) => posix.isAbsolute(module))) delete inputs[PLACE];
  const depth = depthOf(root);
  const top = `:${'../'.repeat(depth)}`;
  const atTop = Object.keys(inputs).filter((key) => inputs[key] === ABSENT && key.startsWith(top, key.indexOf(':')));
  return { inputs, depth, absentAtTop: atTop.map((key) => key.replace(top, ':')), atHome };
}

/** From a deeper root a search upwards passes through more folders, and must find nothing in them either. */
export function arriving({ depth, absentAtTop, atHome }: Surroundings, { root, home }: Place): Inputs {
  const inputs: Inputs = {};
  for (let level = depth + 1; level <= depthOf(root); level++) {
    for (const key of absentAtTop) inputs[key.replace(':', `:${'../'.repeat(level)}`)] = ABSENT;
  }
  for (const [key, digest] of Object.entries(atHome)) {
    const [kind, subject] = splitKey(key);
    inputs[inputKey(kind, posix.join(home ?? '/', subject))] = digest;
  }
  return inputs;
}
