// What a tool call would touch, as far as its words say. This catches mistakes and shortcuts: it is no sandbox.
import type { ToolCall } from '../../contracts/session.ts';
import type { Variables } from '../scripts/project.ts';
import { parseScript } from '../scripts/shell-syntax.ts';
import { expandCommand, expandWord, flagValue, type Word } from '../scripts/words.ts';
import { commandsRunBy, filesOpenedBy } from './inline-code.ts';
import { listedBy, usesOf, usesOfListed, withoutWrappers, type Use } from './program-uses.ts';

export interface Access {
  /** `mention`: a string in a program's inline code, which it may read or write. */
  kind: Use['kind'] | 'accept';
  path: string;
  /** The folders that it is taken from, each from the one before. */
  from: string[];
  isGlob?: boolean;
  /** What a tool or a patch writes there. */
  text?: string | undefined;
}

const NESTING = 4;
/** Loops within loops multiply. Past this many accesses, a loop is judged by its first value. */
const UNROLLED = 2000;
/** Stands for a value that only the shell will know. */
export const UNKNOWN = '\u0001';
const HEREDOC = /(?<!<)<<-?[ \t]*(?:'([^'\n]+)'|"([^"\n]+)"|\\?([A-Za-z_][\w-]*))/;
const PATCHED =
  /^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$|--- (?:a\/)?(.+?)(?:\t.*)?\r?\n\+\+\+ (?:b\/)?(.+?)(?:\t.*)?\r?$)/gm;
const SHELL = /^(?:ba|z|da|k)?sh$/;
const INTERPRETER = /^(?:node|deno|bun|tsx|python[\d.]*|ruby|perl|php)$/;

function patched(patch: string, from: string[]): Access[] {
  return [...patch.matchAll(PATCHED)].flatMap((header, at, headers) => {
    const hunks = patch.slice(header.index + header[0].length, headers[at + 1]?.index);
    const text = hunks.match(/(?<=^\+).*/gm)?.join('\n');
    return header
      .slice(1)
      .filter(Boolean)
      .map((path): Access => ({ kind: 'write', path: path.trim(), from, text }));
  });
}

/** A filter may list several patterns, and one that starts with `!` leaves files out. */
function filtered(filter: string, from: string[]): Access[] {
  const [, before = '', choices = filter, after = ''] = /^([^{]*)\{([^{}]*)\}([^]*)$/.exec(filter) ?? [];
  return choices
    .split(',')
    .flatMap((choice) => `${before}${choice}${after}`.split(/[\s,]+/))
    .filter((pattern) => !pattern.startsWith('!'))
    .map((pattern) => ({ kind: 'filter', path: pattern.replace(/(?<!\*)\*+$/, ''), from }));
}

/** Until its accesses are known, a loop's variable holds `mark`. */
interface Loop {
  mark: string;
  values: Word[];
}

function unrolled(accesses: Access[], { mark, values }: Loop): Access[] {
  const isInLoop = ({ path, from }: Access): boolean => [path, ...from].some((part) => part.includes(mark));
  const taken = accesses.filter(isInLoop).length * values.length > UNROLLED ? values.slice(0, 1) : values;
  return accesses.flatMap((access): Access | Access[] => {
    if (!isInLoop(access)) return access;
    return taken.map(({ text, glob }) => ({
      kind: access.kind,
      path: access.path.replaceAll(mark, () => text),
      from: access.from.map((part) => part.replaceAll(mark, () => text)),
      isGlob: access.isGlob || (glob !== undefined && access.path.includes(mark)),
    }));
  });
}

/** A here-document is data, and its lines are no commands. Each is replaced by its number. */
function withoutHeredocs(script: string): { text: string; bodies: string[] } {
  const [kept, bodies]: [string[], string[]] = [[], []];
  const lines = script.split('\n').values();
  for (const line of lines) {
    const match = HEREDOC.exec(line);
    kept.push(match ? line.replace(HEREDOC, `<<${bodies.length}`) : line);
    if (!match) continue;
    const body: string[] = [];
    for (let next = lines.next(); !next.done; next = lines.next()) {
      if (next.value.trim() === (match[1] ?? match[2] ?? match[3])) break;
      body.push(next.value);
    }
    bodies.push(body.join('\n'));
  }
  return { text: kept.join('\n'), bodies };
}

function withUnknowns(raw: string, env: Variables): string {
  if (raw.startsWith("'")) return raw;
  return raw
    .replace(/^(\w+=)?~(?=\/|$)/, '$1${HOME}')
    .replaceAll(/\$\([^]*\)|`[^]*`/g, UNKNOWN)
    .replaceAll(/\$\{?(\w+)\}?|\$[{@*]/g, (whole, name?: string) => (name && name in env ? whole : UNKNOWN));
}

function inShell(script: string, start: string[], outer: Variables, depth: number): Access[] {
  if (depth > NESTING) return [];
  const { text, bodies } = withoutHeredocs(script);
  const { commands, substitutions } = parseScript(text);
  const env = { ...outer };
  const found: Access[] = [];
  const subshells: string[][] = [];
  const pushed: string[][] = [];
  const loops: Loop[] = [];
  let [from, previous] = [start, [UNKNOWN]];
  let piped: Use[] = [];
  const nested = (inner: string): Access[] => inShell(inner, from, env, depth + 1);
  for (const { keywords, words: raws, redirections, operator: next } of commands) {
    for (const keyword of keywords) {
      if (keyword === '(') subshells.push(from);
      if (keyword === ')') from = subshells.pop() ?? from;
    }
    const add = (kind: Access['kind'], { text: path, glob }: Word): number =>
      found.push(...(kind === 'filter' ? filtered(path, from) : [{ kind, path, from, isGlob: glob !== undefined }]));
    const { assigned, words: all } = expandCommand(
      raws.slice(raws[0] === 'export' ? 1 : 0).map((raw) => withUnknowns(raw, env)),
      env,
    );
    const { program, args } = withoutWrappers(all);
    const input = redirections.flatMap((one) => bodies[Number(/^<<(\d+)$/.exec(one)?.[1])] ?? []);
    const texts = args.map((word) => word.text);
    // The parser takes a here-string for `<<` and a `<`.
    for (const redirection of redirections.filter((_, at) => redirections[at - 1] !== '<<')) {
      const [, operator = '', target = ''] = /^\d*(&?>>?\|?|<)(?![<&>])([^]+)/.exec(redirection) ?? [];
      for (const word of expandWord(withUnknowns(target, env), env)) add(operator === '<' ? 'read' : 'write', word);
    }
    // What is nested keeps its own variables, so it is read as it was written.
    const code = raws.slice(raws.findIndex((raw) => /^(?:-\w*[cep]|--eval|--print|eval)$/.test(raw)) + 1 || Infinity);
    const inline = [...code.map((raw) => expandWord(withUnknowns(raw, env), env, false)[0]?.text ?? ''), ...input];
    if (all.length === 0) Object.assign(env, assigned);
    else if (program === 'for' && texts[1] === 'in') {
      const mark = `${UNKNOWN}${depth}.${loops.length}${UNKNOWN}`;
      loops.unshift({ mark, values: args.slice(2) });
      env[texts[0] ?? ''] = mark;
    } else if (program === 'cd' || program === 'pushd') {
      if (program === 'pushd') pushed.push(from);
      [previous, from] = [from, texts.at(-1) === '-' ? previous : [...from, texts.at(-1) ?? env.HOME ?? UNKNOWN]];
    } else if (program === 'popd') from = pushed.pop() ?? [UNKNOWN];
    else if (/^np[mx]$/.test(program)) found.push(...nested(flagValue(args, /^(?:-c|--call)$/) ?? ''));
    else if (SHELL.test(program) || program === 'eval') found.push(...inline.flatMap(nested));
    else if (/^(?:apply_?patch|patch)$/.test(program) || (program === 'git' && texts[0] === 'apply'))
      found.push(...[...input, ...texts].flatMap((patch) => patched(patch, from)));
    else if (INTERPRETER.test(program)) {
      found.push(...inline.flatMap(filesOpenedBy).map((path): Access => ({ kind: 'mention', path, from })));
      found.push(...inline.flatMap(commandsRunBy).flatMap(nested));
    }
    const listed = raws.includes('xargs') ? usesOfListed(program, args, piped) : [];
    for (const { kind, word } of [...usesOf(program, args), ...listed]) add(kind, word);
    piped = next === '|' ? listedBy(program, args, piped) : [];
    const onlyQuotes = /^(?:echo|printf|[ef]?grep|rg|ag|git|gh|man)$/.test(program);
    const accepts =
      texts.includes('--accept-test-changes') ||
      (INTERPRETER.test(program) && inline.some((one) => /\(\{[^}]*acceptTestChanges:\s*true/.test(one)));
    if (accepts && !onlyQuotes) found.push({ kind: 'accept', path: '', from });
  }
  return loops.reduce(unrolled, [...found, ...substitutions.flatMap(nested)]);
}

export function accessesOf(call: ToolCall, env: Variables): Access[] {
  const from = call.cwd === undefined ? [] : [call.cwd];
  const inHome = (path: string): string => path.replace(/^~(?=[/\\]|$)/, () => env.HOME ?? '~');
  switch (call.kind) {
    case 'shell':
      return inShell(call.command, from, env, 0);
    case 'patch':
      return patched(call.patch, from);
    case 'other':
      return [];
    default:
      return [
        ...call.paths.map((path) => ({ kind: call.kind, path: inHome(path), from, text: call.text })),
        ...(call.filters ?? []).flatMap((filter) => filtered(filter, from)),
      ];
  }
}
