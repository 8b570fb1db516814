import { posix } from 'node:path';

/** One use of a path by a traced program. */
export interface PathUse {
  /** A `look` may have told it a size or a time, so it counts as much as a read. */
  kind: 'look' | 'list' | 'write';
  path: string;
  found: boolean;
}

const CALL = /^\d+ +(\w+)\((.*)\) += (-?\d+)(?:<([\\\w]*)>| (E[A-Z]+) .*)?$/;
/** A path, after the folder that it starts from where the call names one. */
const PATH = /(?:<([\\\w]*)>, )?"([\\\w]*)"/g;
const DESCRIPTOR = /^\d+<([\\\w]*)>/;
const LOOKS = /^(?:execve|open(?:at)?|l?stat|newfstatat|statx|statfs|f?access(?:at2?)?|readlink(?:at)?|f?chdir)$/;
const WRITES = /^(?:creat|(?:mkdir|unlink|rename|f?chmod|f?chown)(?:at2?)?|rmdir|truncate|utimensat)$/;
const OPENS_TO_WRITE = /O_(?:WRONLY|RDWR|CREAT|TRUNC)/;
/** Only the disk as it was can say where these led. */
const WINDING = /(?:^|\/)\.\.(?:\/|$)|^\/proc\/.*\/(?:cwd|root)(?:\/|$)|^\/(?:proc\/.*|dev)\/fd\/\d+\//;

function textOf(escaped: string): string {
  return decodeURIComponent(escaped.replaceAll('\\x', '%'));
}

/** A connection may reach a daemon that reads for it. A socket alone, or a service that is not there, tells nothing. */
function isHarmless(name: string, args: string, isAbsent: boolean): boolean {
  return name === 'getcwd' || (name === 'socket' && args.includes('SOCK_STREAM')) || (name === 'connect' && isAbsent);
}

/**
 * Every path that a program used, from its trace. Undefined unless the trace tells all: that takes one program which
 * started no other, and made only calls that are understood here.
 */
export function pathUsesIn(trace: string, cwd: string): PathUse[] | undefined {
  const uses: PathUse[] = [];
  let programs = 0;
  let knownCwd: string | undefined = cwd;
  // The last line is empty, or still being written for a call that has not returned.
  for (const line of trace.split('\n').slice(0, -1)) {
    const [, name = '', args = '', , opened, error] = CALL.exec(line) ?? [];
    const found = error !== 'ENOENT' && error !== 'ENOTDIR';
    if (isHarmless(name, args, !found)) continue;
    if (name.startsWith('getdents')) {
      uses.push({ kind: 'list', path: textOf(DESCRIPTOR.exec(args)?.[1] ?? ''), found });
      continue;
    }
    if (!LOOKS.test(name) && !WRITES.test(name)) return undefined;
    if (name === 'execve' && !error) programs++;
    const kind = WRITES.test(name) || OPENS_TO_WRITE.test(args) ? 'write' : 'look';
    // The other strings of a call are its arguments or its answer.
    for (const [, from, escaped = ''] of [...args.matchAll(PATH)].slice(0, name.startsWith('rename') ? 2 : 1)) {
      const named = textOf(escaped);
      const folder = named.startsWith('/') ? '/' : from === undefined ? knownCwd : textOf(from);
      // An empty one stands for the descriptor itself, whose opening was seen.
      if (named === '') continue;
      if (!folder?.startsWith('/')) return undefined;
      const path = posix.resolve(folder, named);
      if (WINDING.test(named) || WINDING.test(path)) return undefined;
      uses.push({ kind, path, found });
    }
    if (opened && textOf(opened).startsWith('/')) uses.push({ kind, path: textOf(opened), found });
    if (name.endsWith('chdir')) knownCwd = undefined;
  }
  return programs === 1 ? uses : undefined;
}
