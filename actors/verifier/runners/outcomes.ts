import { realpathSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import type { Exit } from '../../../machines/contracts/processes.ts';
import type { Location, Reason } from '../../../machines/contracts/verdict.ts';
import { quote } from '../../../machines/policy/scripts/words.ts';
import { fromRoot, statOf } from '../../shared/paths.ts';
import { readFrom } from '../../shared/read-from.ts';

const READ_LOG_BYTES = 4 * 1024 * 1024;
const TAIL_LINES = 20;
/** Above an uncaught error, Node quotes the line that threw it, even one of its own. */
const NODES_OWN_LINE = /^node:\S+:\d+\r?\n.*\r?\n\s*\^+\r?$/gm;
const NOISE = /^\s+at .*(?:\bnode:|[\\/]recorder[\\/]recorder\.cjs:)|^Node\.js v/;
const STACK_FRAME = /(?:^|[ (])((?:file:\/\/|\/|[A-Za-z]:\\)[^\n()]*?):(\d+)(?::(\d+))?\)?$/gm;

/** cmd.exe knows only double quotes. */
function quoteForCmd(word: string): string {
  return quote(word) === word ? word : `"${word.replaceAll('"', '""')}"`;
}

export function commandLine(words: string[]): string {
  return words.map(process.platform === 'win32' ? quoteForCmd : quote).join(' ');
}

export function readLog(log: string): string {
  return stripVTControlCharacters(readFrom(log, -READ_LOG_BYTES).toString());
}

/** The last lines that say something, without Node's own code or the recorder's. */
export function tailOf(output: string): string {
  const lines = output.replaceAll(NODES_OWN_LINE, '').split('\n');
  return lines
    .filter((line) => line.trim() !== '' && !NOISE.test(line))
    .slice(-TAIL_LINES)
    .join('\n');
}

/** The stack of an ES module holds URLs. */
function pathOf(name: string): string {
  return name.startsWith('file:///') ? fileURLToPath(name) : name;
}

/** Go names a file by its package's import path, of which only the end is a path in the project. */
function goFileIn(cwd: string, name: string): string | undefined {
  const tails = name.split('/').map((_, index, parts) => parts.slice(index).join('/'));
  return tails.find((tail) => statOf(path.resolve(cwd, tail)));
}

export function placed(root: string, cwd: string, location: Location): Location {
  const name = pathOf(location.file);
  const file = (name.endsWith('.go') && goFileIn(cwd, name)) || name;
  return { ...location, file: fromRoot(root, path.resolve(cwd, file)) };
}

/** The first place in a stack trace that lies in the project's own code. */
export function locationIn(stack: string, root: string): Location | undefined {
  for (const [, name = '', line, column] of stack.matchAll(STACK_FRAME)) {
    const file = pathOf(name);
    if (!file.startsWith(root + path.sep) || file.includes('node_modules')) continue;
    return { file: fromRoot(root, file), line: Number(line), column: column ? Number(column) : undefined };
  }
  return undefined;
}

export function missingTool(tool: string, gate: string): Reason {
  const message = `The gate "${gate}" needs ${tool}, which is not installed. Install it, or the project's dependencies (for example with npm ci or pip install), then verify again.`;
  return { code: 'MISSING_TOOL', message };
}

export function incomplete(name: string, what: string, log: string): Reason {
  return { code: 'INCOMPLETE_RUN', message: `${name} ${what}, so it proves nothing. Its output is in ${log}` };
}

/** Why a process gave no answer of its own, if it did not. */
export function doubtAbout(exit: Exit, name: string, log: string): Reason | undefined {
  if (exit.spawnError !== undefined) return incomplete(name, `could not be started (${exit.spawnError})`, log);
  return exit.signal === null ? undefined : incomplete(name, `was killed by ${exit.signal}`, log);
}

/** The folder of an installed package, as Node would find it from `cwd`. */
export function findPackage(name: string, cwd: string): string | undefined {
  const folder = path.join(cwd, 'node_modules', name);
  if (statOf(path.join(folder, 'package.json'))) return realpathSync(folder);
  return path.dirname(cwd) === cwd ? undefined : findPackage(name, path.dirname(cwd));
}
