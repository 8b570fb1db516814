import { createRandom } from '../shared/random.ts';
import {
  functionsOf,
  inertStatement,
  parseSourceFile,
  prependStatement,
  type FunctionSite,
} from '../shared/source-file.ts';
import { spliceFile, type Change } from '../subjects/change.ts';
import { listFiles, type Checkout } from '../subjects/prepare.ts';
import type { TimedSubject } from '../subjects/subject.ts';

export interface Edit {
  /** The edited function. */
  site: string;
  change: Change;
}

const BREAKING_STATEMENT = "throw new Error('breaking edit');";

function editFunction(site: FunctionSite, statement: string): Edit {
  return { site: site.id, change: spliceFile(site.file, prependStatement(site, statement)) };
}

export function breakingSite({ cwd, subject }: Checkout<TimedSubject>): FunctionSite {
  const { path, after } = subject.breakingEdit;
  const file = parseSourceFile(cwd, path);
  const offset = file.text.indexOf(after);
  const site = functionsOf(file).find(({ node }) => node.start >= offset);
  if (offset < 0 || !site) throw new Error(`No function follows "${after}" in ${path}`);
  return site;
}

export function breakingEdit(checkout: Checkout<TimedSubject>): Edit {
  return editFunction(breakingSite(checkout), BREAKING_STATEMENT);
}

/** Draws functions uniformly. */
export function drawFunctions({ cwd, subject }: Checkout, seed: number): () => FunctionSite {
  const functions = listFiles(cwd, subject.sources).flatMap((path) => functionsOf(parseSourceFile(cwd, path)));
  const random = createRandom(seed, subject.name);
  return () => {
    const site = random.pick(functions);
    if (!site) throw new Error(`${subject.name} has no functions`);
    return site;
  };
}

/** Draws edits that fail every test which calls the function, if there is one. */
export function breakingEdits(checkout: Checkout, seed: number): () => Edit {
  const nextFunction = drawFunctions(checkout, seed);
  return () => editFunction(nextFunction(), BREAKING_STATEMENT);
}

/** Draws behaviour-preserving edits. No two have the same content. */
export function harmlessEdits(checkout: Checkout, seed: number): () => Edit {
  const nextFunction = drawFunctions(checkout, seed);
  let drawn = 0;
  return () => editFunction(nextFunction(), inertStatement(++drawn));
}
