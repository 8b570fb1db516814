import type { Finding, Location } from '../../contracts/verdict.ts';

const MAX_FINDINGS = 200;
const MAX_MESSAGE_LINES = 20;
const MAX_BLOCK_LINES = 300;
const MAX_SEARCH_LINES = 3000;
/** No header or location is this long, and the patterns need not be linear on what is. */
const MAX_LINE_LENGTH = 1000;

/** A kind of failure: the line that announces it, the line that ends its details, and how to read them. */
interface Format {
  starts: RegExp;
  ends: RegExp;
  read(header: string[], body: string[], before: FindLine, after: FindLine, rest: () => string[]): Finding | undefined;
}

/** The nearest line that matches, in one direction. */
type FindLine = (pattern: RegExp) => string | undefined;

const AT_ONCE = /^/;
const STACK_FRAME = /^\s*(at |❯ )/;
const OWN_GO_FRAME = /^\t(?!.*\/(?:src\/(?:runtime|testing|internal)|pkg\/mod)\/)\S+\.go:\d+/;

function locate(file: string | undefined, line?: string, column?: string): Location | undefined {
  if (!file) return undefined;
  return { file, ...(line ? { line: Number(line) } : {}), ...(column ? { column: Number(column) } : {}) };
}

function finding(test: string | undefined, message: (string | undefined)[], location: Location | undefined): Finding {
  const lines = message.map((line) => line?.trim()).filter(Boolean);
  return {
    test: test?.trim() ?? '',
    message: lines.slice(0, MAX_MESSAGE_LINES).join('\n'),
    ...(location && { location }),
  };
}

/** The first frame that is in the project's own code. */
function ownFrame(lines: string[]): Location | undefined {
  const frames = lines.filter((line) => /^\s*(at:? |❯ |location: )/.test(line) && !/node_modules|node:/.test(line));
  const matches = frames.map((line) =>
    /(?:\(|'|at:? (?:async )?|❯ (?:\S+ )?)([^()']+):(\d+):(\d+)[)']?( \{)?$/.exec(line),
  );
  const [, file, line, column] = matches.find(Boolean) ?? [];
  return locate(file, line, column);
}

function until(lines: string[], pattern: RegExp): string[] {
  const end = lines.findIndex((line) => pattern.test(line));
  return end < 0 ? lines : lines.slice(0, end);
}

function firstMatch(lines: string[], pattern: RegExp): string[] {
  return lines.map((line) => pattern.exec(line)).find(Boolean) ?? [];
}

function withStack([, test]: string[], body: string[]): Finding {
  return finding(test, until(until(body, STACK_FRAME), /^\s*>? *\d+ \|/), ownFrame(body));
}

const TEST_FORMATS: Record<string, Format> = {
  pytest: {
    starts: /^_+ (\S*[^\s_].*?) _+$/,
    ends: /^(_+ \S*[^\s_].* _+|={3,} .*)$/,
    read([, test], body) {
      const [, file, line] = firstMatch(body.toReversed(), /^(?!.*(?:site-packages|\/lib\/python))(\S+\.py):(\d+):/);
      const errors = body.filter((text) => text.startsWith('E ')).map((text) => text.slice(1));
      return errors.length > 0 ? finding(test, errors, locate(file, line)) : undefined;
    },
  },
  go: {
    starts: /^\s*--- FAIL: (\S+)/,
    ends: /^(\s*--- |=== |FAIL|ok |goroutine )/,
    read([, test = ''], body, before, after) {
      // With -v the messages come first. A test with none of its own failed through its subtests.
      const earlier = before(/^(\s+\S+\.go:\d+: |=== RUN|--- )/);
      const lines = body.length > 0 ? body : earlier?.includes('.go:') ? [earlier] : [];
      const frame = lines.some((text) => text.startsWith('panic: ')) ? after(OWN_GO_FRAME) : undefined;
      const [, file, line] = firstMatch(frame ? [frame] : lines, /^\s+(\S+\.go):(\d+)(?:[: ]|$)/);
      const message = lines.map((text) => text.replace(/^\s+\S+\.go:\d+: /, ''));
      const importPath = after(/^FAIL\t/)?.split(/\s/)[1];
      const inPackage = file && importPath && !file.includes('/') ? `${importPath}/${file}` : file;
      return lines.length > 0 ? finding(test, message, locate(inPackage, line)) : undefined;
    },
  },
  cargo: {
    starts: /^---- (.+) stdout ----$/,
    ends: /^(---- |failures:$|successes:$|stack backtrace:|note: run with)/,
    read([, test], body) {
      const [, file, line, column] = firstMatch(body, /panicked at (?:'.*', )?(\S+):(\d+):(\d+)/);
      return finding(
        test,
        body.filter((text) => !/panicked at \S+:$/.test(text)),
        locate(file, line, column),
      );
    },
  },
  mocha: {
    starts: /^ {2}\d+\) (.*)$/,
    ends: /^( {2}\d+\) |-{5,}|npm |> )/,
    read([, first = ''], body, before) {
      if (!before(/^ {2}\d+ (failing|passing)/)?.includes('failing')) return undefined;
      const nameLength = first.endsWith(':') ? 0 : body.findIndex((text) => text.endsWith(':')) + 1;
      const test = [first, ...body.slice(0, nameLength)].map((text) => text.trim()).join(' ');
      return withStack(['', test.replace(/:$/, '')], body.slice(nameLength));
    },
  },
  ava: {
    starts: /^ {2}(?:✘ (?:\[fail\]: )?(\S.*)|((?:Uncaught exception|Unhandled rejection) in \S+))$/,
    ends: AT_ONCE,
    read([, line = '', crash], _body, _before, after, rest) {
      if (!after(/^ {2}─$/)) return undefined;
      // The line is a test's title and then its error. The details stand further down, under the title alone.
      const blocks = rest()
        .join('\n')
        .split(/\n(?: {2}─\n\n|\n\n\n|\n(?= {2}(?:Uncaught exception|Unhandled rejection) in ))/)
        .map((block) => block.split('\n'));
      const isOwn = ([title = '']: string[]): boolean => `  ${line} `.startsWith(`${title} `) && title !== '';
      const own = blocks.filter(isOwn).sort(([a = ''], [b = '']) => b.length - a.length);
      const [test = line, ...details] = (crash ? blocks[0] : own[0]) ?? [];
      const [, file, row] = firstMatch(details, /^ {2}(\S+):(\d+)$/);
      const message = until(details, /^ {2}[›─✔]|^ +at /).filter((text) => !/^ {2}\S+:\d+$|^ {3,}\d+:/.test(text));
      return finding(test, details.length > 0 ? message : ['failed'], locate(file, row));
    },
  },
  uvu: {
    starts: /^ {2,3}FAIL {2}(.*?) *"(.*)"$/,
    ends: /^( {2,3}FAIL | {2}Total:)/,
    read: ([, suite, test], body) => withStack(['', `${suite} ${test}`], body),
  },
  tap: {
    starts: /^\s*not ok \d+ (?:- )?(?!.*# (?:TODO|SKIP))(.*)$/i,
    ends: /^\s*(\.\.\.$|(not )?ok \d|1\.\.\d)/,
    read([, name], body, before) {
      if (body.some((text) => text.includes("failureType: 'subtestsFailed'"))) return undefined;
      const details = until(body, /^\s*(stack|at): /).filter(
        (text) => !/^\s*(---|(duration_ms|location|failureType|type|code|name): |error: \|-)/.test(text),
      );
      const message = details.map((text) => text.replace(/^\s*error: '(.*)'$/, '$1'));
      // tape's lines are assertions, under a comment that names their test.
      const title = body.some((text) => text.startsWith('    operator: ')) && before(/^# /)?.slice(2);
      const test = title && !title.startsWith('Subtest: ') ? `${title}: ${name}` : name;
      return finding(test, message.length > 0 ? message : ['not ok'], ownFrame(body));
    },
  },
  nodeSpec: {
    starts: /^\s*✖ (.*) \([\d.]+ms\)$/,
    ends: /^(\s*[✖✔▶ℹ﹣] |\S)/,
    read(header, body, before) {
      if (!body.some((text) => text.trim())) return undefined;
      // This is all that Node says of a file that crashed. The file's own error was printed earlier.
      const crash = body[0]?.trim() === "'test failed'" ? before(/^\w*Error\b/) : undefined;
      return withStack(header, crash ? [crash] : body);
    },
  },
  vitest: {
    starts: /^ FAIL {2}(.+)$/,
    ends: /^(⎯|\s*Test Files )/,
    read: (header, body) =>
      withStack(
        header,
        body.filter((text) => !text.startsWith(' FAIL ')),
      ),
  },
  jest: { starts: /^ {2}● (?!Console$)(.+)$/, ends: /^( {2}● |\S)/, read: withStack },
};

const TOOL_FORMATS: Record<string, Format> = {
  tsc: {
    starts: /^(?:(\S.*?)(?:\((\d+),(\d+)\):|:(\d+):(\d+) -) )?error (TS\d+): (.*)$/,
    ends: /^(\S|$)/,
    read: ([, file, line, column, prettyLine, prettyColumn, code, message], body) =>
      finding(code, [message, ...body], locate(file, line ?? prettyLine, column ?? prettyColumn)),
  },
  eslint: {
    starts: /^ +(\d+):(\d+) +error +(.*?)(?: {2,}(\S+))?$/,
    ends: AT_ONCE,
    read: ([, line, column, message, rule], _, before) =>
      finding(rule ?? 'eslint', [message], locate(before(/^\S/), line, column)),
  },
  xoOrTsd: {
    starts: /^ {2}[✖×] +(\d+):(\d+) +(.*?)(?: {2,}(\S+))?$/,
    ends: AT_ONCE,
    read: ([, line, column, message, rule], _, before) =>
      finding(
        rule ?? 'error',
        [message],
        locate(
          before(/^ {2}\S+$/)
            ?.trim()
            .replace(/:\d+:\d+$/, ''),
          line,
          column,
        ),
      ),
  },
  biome: {
    starts: /^(\S+?)(?::(\d+):(\d+))? ([\w/]+)(?: +FIXABLE)? +━+$/,
    ends: /━$/,
    read([, file, line, column, rule], body) {
      // A warning starts with `!`.
      const [, message] = firstMatch(body, /^ {2}[×✖] (.*)/);
      return message ? finding(rule, [message], locate(file, line, column)) : undefined;
    },
  },
  oxlint: {
    starts: /^ {2}[x×] (?:([\w-]+\([\w/-]+\)): )?(.*)$/,
    ends: /^$/,
    read([, rule, message], body) {
      const [, file, line, column] = firstMatch(body, /[,╭][-─]\[(.+):(\d+):(\d+)\]/);
      return file ? finding(rule ?? 'oxlint', [message], locate(file, line, column)) : undefined;
    },
  },
  oneLine: {
    starts: /^(\S+\.go|\S+(?=:\d+:\d+: error )):(\d+):(\d+): (?:error )?(?:([\w-]+\([\w/-]+\)): )?(.*)$/,
    ends: AT_ONCE,
    read: ([, file, line, column, rule, message]) => finding(rule ?? 'build', [message], locate(file, line, column)),
  },
  prettier: {
    starts: /^\[warn\] (?!Code style issues|Ignored unknown)(.+)$/,
    ends: AT_ONCE,
    read: ([, file], _body, _before, after) =>
      after(/^\[warn\] Code style issues found/)
        ? finding('format', [`It is not formatted. Run prettier --write on ${file}.`], locate(file))
        : undefined,
  },
  rustc: {
    starts: /^error(?:\[(E\d+)\])?: (.*)$/,
    ends: /^$/,
    read([, code, message], body) {
      const [, file, line, column] = firstMatch(body.slice(0, 1), /--> (.+):(\d+):(\d+)$/);
      return file ? finding(code ?? 'build', [message], locate(file, line, column)) : undefined;
    },
  },
};

/** These name a failure without its details, so they count only where nothing else was found. */
const BRIEF_FORMATS: Format[] = [
  {
    starts: /^(?:FAILED|ERROR) ((\S+\.py)\S*)(?: - (.*))?$/,
    ends: AT_ONCE,
    read: ([, test, file, message]) => finding(test, [message ?? 'failed'], locate(file)),
  },
  {
    starts:
      /^(?:ERROR: (?=Coverage for )|Jest: (?=.*overage .*threshold))(.*?\b(lines|statements|functions|branches)\b.*)$/,
    ends: AT_ONCE,
    read: ([, message, measure]) => finding(`coverage of ${measure}`, [message], undefined),
  },
  { starts: /^\s*--- FAIL: (\S+)/, ends: AT_ONCE, read: ([, test]) => finding(test, ['failed'], undefined) },
  {
    starts: /^g?make(?:\[\d+\])?: \*\*\* \[(?:(.+):(\d+): )?(.+)\] (.*)$/,
    ends: AT_ONCE,
    // make says only how the recipe ended. What the recipe printed last says why.
    read: ([, file, line, target, message], _body, before) =>
      finding(`make ${target}`, [before(/^(?!g?make\b).*\S/), message], locate(file, line)),
  },
];

/** `text` has no colours, and `\n` ends its lines. */
export function readFindings(text: string): Finding[] {
  const lines = text.split('\n').map((line) => line.slice(0, MAX_LINE_LENGTH).trimEnd());
  const detailed = scan(lines, Object.values({ ...TEST_FORMATS, ...TOOL_FORMATS }));
  return detailed.length > 0 ? detailed : scan(lines, BRIEF_FORMATS);
}

function scan(lines: string[], formats: Format[]): Finding[] {
  // Jest and node:test print each failure again at the end.
  const found = new Map<string, Finding>();
  for (let at = 0; at < lines.length && found.size < MAX_FINDINGS; at++) {
    for (const format of formats) {
      const header = format.starts.exec(lines[at] ?? '');
      if (!header) continue;
      const body = until(lines.slice(at + 1, at + MAX_BLOCK_LINES), format.ends);
      const before: FindLine = (pattern) =>
        lines.slice(Math.max(0, at - MAX_SEARCH_LINES), at).findLast((line) => pattern.test(line));
      const after: FindLine = (pattern) => lines.slice(at, at + MAX_SEARCH_LINES).find((line) => pattern.test(line));
      const one = format.read(header, body, before, after, () => lines.slice(at, at + MAX_SEARCH_LINES));
      if (one) found.set(JSON.stringify([one.test, one.location ?? one.message]), one);
    }
  }
  return [...found.values()];
}
