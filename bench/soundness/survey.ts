import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runOrThrow, shell } from '../shared/run-command.ts';
import {
  functionsOf,
  parseSourceFile,
  prependStatement,
  type FunctionSite,
  type SourceFile,
} from '../shared/source-file.ts';
import { spliceFile, withChange } from '../subjects/change.ts';
import { listFiles, type Checkout } from '../subjects/prepare.ts';

/** What there is to mutate in a subject. */
export interface Survey {
  sources: SourceFile[];
  functions: FunctionSite[];
  /** Those that the suite executes. */
  executed: FunctionSite[];
  data: { path: string; text: string }[];
}

function probe(index: number, logFile: string): string {
  const log = `process.getBuiltinModule('fs').appendFileSync(${JSON.stringify(logFile)}, '${index}\\n')`;
  return `globalThis[Symbol.for('probe ${index}')] ??= (${log}, true);`;
}

/**
 * Learns which functions run by planting a probe in each. That owes nothing to ues or to V8's coverage, which ues
 * relies on, and it needs no source maps under any runner.
 */
async function findExecuted(checkout: Checkout, functions: readonly FunctionSite[]): Promise<FunctionSite[]> {
  const logFile = join(checkout.scratch, 'probes.log');
  writeFileSync(logFile, '');
  const change = {};
  for (const file of new Set(functions.map((site) => site.file))) {
    const probes = functions.flatMap((site, index) =>
      site.file === file ? prependStatement(site, probe(index, logFile)) : [],
    );
    Object.assign(change, spliceFile(file, probes));
  }
  await withChange(checkout, change, () => runOrThrow(shell(checkout.subject.testScript), checkout));
  const hits = new Set(readFileSync(logFile, 'utf8').split('\n'));
  return functions.filter((_, index) => hits.has(String(index)));
}

export async function survey(checkout: Checkout): Promise<Survey> {
  const { cwd, subject } = checkout;
  const sources = listFiles(cwd, subject.sources).map((path) => parseSourceFile(cwd, path));
  const functions = sources.flatMap(functionsOf);
  const data = listFiles(cwd, subject.data ?? []).map((path) => ({
    path,
    text: readFileSync(join(cwd, path), 'utf8'),
  }));
  return { sources, functions, executed: await findExecuted(checkout, functions), data };
}
