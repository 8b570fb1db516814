import { constants } from 'node:fs';
import path from 'node:path';
import { accessSync, readStart, realpathSync, statSync } from './unmocked.ts';

const HEAD_BYTES = 2048;
const NODE_BINARY = /^node(?:js)?(?:\.exe)?$/;
const NODE_SHEBANG = /^#![^\n]*[/ ]node(?:js)?(?:\s|$)/;
/** The shell script that pnpm and others put in `.bin`. */
const BIN_SHIM = /^#!\/bin\/sh\n[^]*exec node +"\$basedir\//;
const SHELL = /^(?:ba|da|z)?sh$/;
/** Words and quotes only: nothing that makes the shell read a file or start a second program. */
const PLAIN_COMMAND = /^\s*(?:"([^"$`\\]+)"|'([^']+)'|([\w@%+:,./-]+))(?:\s(?:[\w@%+=:,./ -]|"[^"$`\\]*"|'[^']*')*)?$/;
/** Under Node's permission model the recorder could not even be read. */
const SANDBOXED = /--(?:experimental-)?permission/;

export interface Program {
  /** Undefined when there is no such program. */
  file: string | undefined;
  /** Whether all that it runs is one Node process, which the recorder can enter. */
  isNode: boolean;
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Finds what `argv` would start, as the system would. */
export function findProgram(argv: string[], cwd: string, searchPath = '/usr/bin:/bin'): Program {
  const [name = '', flag, script = ''] = argv;
  const folders = path.basename(name) === name ? searchPath.split(path.delimiter) : ['.'];
  const endings = process.platform === 'win32' ? ['.exe', '.cmd', ''] : [''];
  const file = folders
    .flatMap((folder) => endings.map((ending) => path.resolve(cwd, folder, name + ending)))
    .find(isExecutable);
  if (file === undefined || argv.some((word) => SANDBOXED.test(word))) return { file, isNode: false };

  const plain = SHELL.test(path.basename(file)) && flag === '-c' ? PLAIN_COMMAND.exec(script) : null;
  const inner = plain && findProgram([plain[1] ?? plain[2] ?? plain[3] ?? ''], cwd, searchPath);
  if (inner?.isNode) return inner;
  if (NODE_BINARY.test(path.basename(file)) || realpathSync(file) === process.execPath) return { file, isNode: true };
  const head = readStart(file, HEAD_BYTES).toString('latin1');
  return { file, isNode: NODE_SHEBANG.test(head) || (file.includes('node_modules') && BIN_SHIM.test(head)) };
}
