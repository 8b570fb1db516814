import { toolOf } from './tools.ts';
import { literal, textsOf, withoutFlags, type Word } from './words.ts';

/** `rewrites` is what would have changed files. `words` is absent where the tool has no known form that does not. */
export interface CheckingForm {
  words: Word[] | undefined;
  rewrites?: string;
}

interface Rewriter {
  tool: RegExp;
  writes: RegExp;
  /** Put in place of what was dropped, unless one of these is there already. */
  checks?: string[];
  /** It reads `-lw` as `-l -w`. */
  joinsFlags?: boolean;
}

const REWRITERS: Rewriter[] = [
  {
    tool: /^(eslint|next|expo|ng|vue-cli-service|(semi|ts-)?standardx?|stylelint|xo|tslint|markdownlint(-cli2)?|golangci-lint)$/,
    writes: /^--fix$/,
  },
  { tool: /^oxlint$/, writes: /^--fix(-suggestions|-dangerously)?$/ },
  {
    tool: /^prettier$/,
    writes: /^(--write|-w)$/,
    checks: ['--check', '-c', '--list-different', '-l'],
    joinsFlags: true,
  },
  { tool: /^remark$/, writes: /^(--output|-o)$/, joinsFlags: true },
  { tool: /^biome$/, writes: /^--(write|fix|apply|apply-unsafe|unsafe)$/ },
  { tool: /^(jest|react-scripts)$/, writes: /^(-u|--updateSnapshot|--update-snapshot)$/ },
  { tool: /^vitest$/, writes: /^(-u|--update)$/ },
  { tool: /^(node|tsx)$/, writes: /^--test-update-snapshots$/ },
  { tool: /^(ava|playwright|bun)$/, writes: /^(-u|--update-snapshots)$/ },
  { tool: /^pytest$/, writes: /^--snapshot-update$/ },
  { tool: /^ruff$/, writes: /^--(fix|fix-only|unsafe-fixes)$/, checks: ['--no-fix'] },
  { tool: /^cargo$/, writes: /^--(fix|allow-dirty|allow-staged)$/ },
  { tool: /^oxfmt$/, writes: /^--write$/ },
];

/** These write unless they are told to check. */
const FORMATTER = /^(oxfmt|black|isort|rustfmt|(cargo|deno) fmt|ruff format)( |$)/;
const WRITES_WITHOUT_CHECKING_FORM =
  /^(go fmt|(cargo|gts) fix|gofmt( .*)? -w|(sed|perl)( .*)? -p?i\S*|tap( .*)? --snapshot)( |$)/;
const WRITING_FLAG = /^--(fix(?!-dry-run|-type)|write|update|(test|snapshot)-update)($|[-=A-Z])/;
const OTHER_MEANING_OF_U =
  /^(_?mocha|\w+-mocha|sort|uniq|git|diff|env|set|unset|(ba|z)?sh|python[\d.]*|curl|docker(-compose)?|date|cp|rsync|id|mktemp|mysql|sudo|go|npm|tr|sed)$/;

/** The command as it checks: it writes no source file, does not watch, and does not trust its own cache. */
export function checkingForm(original: Word[]): CheckingForm {
  const { tool, index } = toolOf(original);
  const head = original.slice(0, index + 1);
  let args = original.slice(index + 1);
  let rewrites: string | undefined;

  const rewriter = REWRITERS.find((candidate) => candidate.tool.test(tool));
  if (rewriter?.joinsFlags) args = args.flatMap(singleFlags);
  const flag = args.find(({ text }) => rewriter?.writes.test(text.replace(/=.*/, '')))?.text;
  if (rewriter && flag) {
    rewrites = flag.endsWith('=false') ? undefined : flag;
    const isMode = (at: number): boolean =>
      /^(true|false|all|new|none|changed|missing)$/.test(args[at]?.text ?? '') && args[at - 1]?.text === flag;
    args = withoutFlags(
      args.filter((_, at) => !isMode(at)),
      rewriter.writes,
      /^--fix-type$/,
    );
    const [check] = rewriter.checks ?? [];
    if (check && !args.some(({ text }) => rewriter.checks?.includes(text))) args.push(literal(check));
  }

  const line = [tool, ...textsOf(args)].join(' ');
  if (FORMATTER.test(line) && !/ (--check(-only)?|--diff|--list-different)( |$)/.test(line)) {
    rewrites ??= tool;
    args.push(literal('--check'));
  } else if (/^dprint fmt( |$)/.test(line)) {
    rewrites = 'fmt';
    args[0] = literal('check');
  } else if (/^vue-cli-service lint(?!.* --no-fix)/.test(line)) {
    rewrites = 'lint';
    args.splice(1, 0, literal('--no-fix'));
  }

  const remaining = WRITES_WITHOUT_CHECKING_FORM.exec(line)?.[1] ?? writingFlag(tool, textsOf(args));
  if (remaining) return { words: undefined, rewrites: remaining };
  return { words: [...head, ...runningOnce(tool, args)], rewrites };
}

function singleFlags(word: Word): Word[] {
  const letters = /^-[a-z]{2,}$/.test(word.text) ? word.text.slice(1).split('') : undefined;
  return letters?.map((letter) => literal(`-${letter}`)) ?? [word];
}

function writingFlag(tool: string, args: string[]): string | undefined {
  if (/^(echo|printf|grep)$/.test(tool)) return undefined;
  return args.find((arg, at) => {
    if (arg !== '-u') return (WRITING_FLAG.test(arg) || arg === '-update') && !arg.endsWith('=false');
    const before = [tool, ...args.slice(0, at)];
    return (
      !before.some((word) => OTHER_MEANING_OF_U.test(word)) && !/^([bt]dd|qunit|exports)$/.test(args[at + 1] ?? '')
    );
  });
}

function runningOnce(tool: string, args: Word[]): Word[] {
  const has = (flag: RegExp): boolean => args.some(({ text }) => flag.test(text));
  const adding = (flag: string, at: number): Word[] =>
    textsOf(args).includes(flag) ? args : args.toSpliced(at, 0, literal(flag));
  const endOfOwnArgs = has(/^--$/) ? textsOf(args).indexOf('--') : args.length;

  if (/^(eslint|stylelint|prettier)$/.test(tool)) {
    return withoutFlags(args, /^--(cache|fix-dry-run)$/, /^--cache-(location|strategy|file)$/);
  }
  if (/^(tsc|tsgo|vue-tsc)$/.test(tool)) {
    // A build decides by timestamps that there is nothing to check.
    const forced = has(/^(-b|--build)$/) && !has(/^(-f|--clean|--dry)$/) ? adding('--force', args.length) : args;
    return withoutFlags(forced, /^(-w|--watch|--preserveWatchOutput)$/);
  }
  if (/^(_?mocha|ava|borp)$/.test(tool)) return withoutFlags(args, /^(-w|--watch)$/);
  if (/^(react-scripts|craco|react-app-rewired)$/.test(tool) && args[0]?.text === 'test') {
    return [...withoutFlags(args, /^--watch(All)?$/), literal('--watchAll=false')];
  }
  if (tool === 'ng' && args[0]?.text === 'test' && !has(/^--no-watch$/)) {
    return [...withoutFlags(args, /^$/, /^--watch$/), literal('--watch=false')];
  }
  if (tool === 'karma' && args[0]?.text === 'start') {
    return [...withoutFlags(args, /^--no-single-run$/, /^--single-?run$/i), literal('--single-run')];
  }
  if (tool === 'go' && args[0]?.text === 'test' && !has(/^--?count(=|$)/)) return adding('-count=1', 1);
  if (tool === 'turbo' && !has(/^--(cache|force)(=|$)/)) return adding('--force', endOfOwnArgs);
  if (tool === 'nx') return adding('--skip-nx-cache', endOfOwnArgs);
  return args;
}
