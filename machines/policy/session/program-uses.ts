// Which of a common program's arguments are files whose content it shows, copies or changes.
// A program that only uses a file, as `node --env-file=.env` does, is not here.
import { baseName } from '../paths.ts';
import { ASSIGNMENT, literal, textsOf, type Word } from '../scripts/words.ts';
import { argumentsOf, hasOption, optionValues, type Arguments } from './arguments.ts';

export interface Use {
  /**
   * `seed`: a copy of a template, which may make a secret file that is not there yet.
   * `filter`: a pattern that picks files by name, at any depth.
   */
  kind: 'read' | 'write' | 'mention' | 'seed' | 'filter';
  word: Word;
}

const WRAPPER = /^(?:sudo|doas|env|command|builtin|exec|time|nice|nohup|timeout|stdbuf|xargs|setsid)$/;
const READS =
  /^(?:cat|bat|tac|nl|less|more|head|tail|cut|sort|uniq|rev|paste|fold|column|strings|base(?:32|64)|xxd|od|hexdump|diff|cmp|comm|source|\.|zcat|gzip|tar|zip|view|vim?|nano|type|get-content)$/;
/** Their first operand is a pattern or a script, unless an option gave it. */
const SEARCHES = /^(?:[ef]?grep|rg|ag|ack|sed|[gm]?awk|jq|yq)$/;
const WRITES = /^(?:rm|rmdir|unlink|shred|tee|touch|truncate|mkdir|chmod|chown|remove-item|set-content)$/;
const COPIES = /^(?:cp|mv|ln|install|rsync|scp)$/;
const GIT_SHOWS = /^(?:show|diff|blame|cat-file|add)$/;
/** Stands for each file that `find` or `xargs` hands to a program. */
const EACH = '{}';
const TEMPLATE = /[._-](?:example|sample|template|tmpl|tpl|dist|defaults?|schema)(?:\.|$)/i;

export function isTemplate(file: string): boolean {
  return TEMPLATE.test(baseName(file));
}

export function withoutWrappers(words: Word[]): { program: string; args: Word[] } {
  const nameOf = ({ text }: Word): string => baseName(text).toLowerCase();
  const belongsToWrapper = ({ text }: Word): boolean =>
    /^(?:-|[\d.]+[smh]?$|\{\}$)/.test(text) || ASSIGNMENT.test(text);
  const at = words.findIndex((word, index) => !WRAPPER.test(nameOf(word)) && !(index > 0 && belongsToWrapper(word)));
  const program = words[at];
  return program ? { program: nameOf(program), args: words.slice(at + 1) } : { program: '', args: [] };
}

function valuesOf(args: Word[], option: RegExp): Word[] {
  return args.filter((_, at) => option.test(args[at - 1]?.text ?? ''));
}

const as = (kind: Use['kind'], words: Word[]): Use[] => words.map((word) => ({ kind, word }));
const captured = (words: Word[], pattern: RegExp): Word[] =>
  words.flatMap((word) => pattern.exec(word.text)?.slice(1, 2) ?? []).map((text) => ({ text, source: text }));

function searched(program: string, given: Arguments): Use[] {
  const hasScript =
    !program.endsWith('q') &&
    given.options.some(({ name, value }) => value && /^(?:-[ef]|--regexp|--expression|--file)$/.test(name));
  const files = given.operands.filter(({ text }) => text !== '').slice(hasScript ? 0 : 1);
  const isInPlace = /^(?:sed|yq)$/.test(program) && hasOption(given, /^(?:-i|--in-?place)$/);
  return [
    ...as(isInPlace ? 'write' : 'read', files),
    ...as('read', optionValues(given, /^-f$/)),
    ...as('filter', hasOption(given, /^--files$/) ? [] : optionValues(given, /^(?:-g|--i?glob|--include)$/)),
  ];
}

/** The names that `find` looks for, without those that it prunes or negates. */
function soughtBy(args: Word[]): Use[] {
  const tests = textsOf(args.slice(args.findLastIndex(({ text }) => text === '-prune') + 1))
    .join('\n')
    .replaceAll(/^(?:!|-not)\n(?:\(\n[^]*?\n\)|.*\n.*)$/gm, '');
  return as('filter', valuesOf(tests.split('\n').map(literal), /^-i?(?:name|path|wholename)$/));
}

function found(args: Word[]): Use[] {
  const start = args.findIndex(({ text }) => /^-(?:exec|ok)(?:dir)?$/.test(text));
  const end = args.findIndex(({ text }, at) => at > start && /^[;+]$/.test(text));
  const action = withoutWrappers(start < 0 ? [] : args.slice(start + 1, end < 0 ? undefined : end));
  const uses = textsOf(args).includes('-delete') ? as('write', [literal(EACH)]) : usesOf(action.program, action.args);
  const folders = args.slice(
    0,
    args.findIndex(({ text }) => /^[-(!]/.test(text)),
  );
  return uses.flatMap((use) => (use.word.text === EACH ? [...as(use.kind, folders), ...soughtBy(args)] : use));
}

/** The files whose names a program prints, given those that were piped into it. */
export function listedBy(program: string, args: Word[], piped: Use[]): Use[] {
  if (program === 'find') return soughtBy(args);
  if (/^(?:ls|echo)$/.test(program)) return as('mention', argumentsOf(program, args).operands);
  return /^(?:sort|uniq|head|tail)$/.test(program) ? piped : [];
}

/** What a program under `xargs` does with the files that are listed to it. */
export function usesOfListed(program: string, args: Word[], listed: Use[]): Use[] {
  const all = textsOf(args).includes(EACH) ? args : [...args, literal(EACH)];
  return usesOf(program, all).some(({ word }) => word.text === EACH) ? listed : [];
}

function copied(program: string, given: Arguments): Use[] {
  const local = (words: Word[]): Word[] => words.filter(({ text }) => !/^[^/]{2,}:/.test(text));
  const target = optionValues(given, /^-t$/)[0] ?? given.operands.at(-1);
  const sources = given.operands.filter((word) => word !== target);
  const isSeed = program === 'cp' && sources.length === 1 && sources.every(({ text }) => isTemplate(text));
  return [
    ...as(program === 'mv' ? 'write' : 'read', local(sources)),
    ...as(isSeed ? 'seed' : 'write', local(target ? [target] : [])),
  ];
}

export function usesOf(program: string, args: Word[]): Use[] {
  const given = argumentsOf(program, args);
  const { operands } = given;
  if (READS.test(program)) return as('read', operands);
  if (WRITES.test(program)) return as('write', operands.slice(program.startsWith('ch') ? 1 : 0));
  if (SEARCHES.test(program)) return searched(program, given);
  if (COPIES.test(program)) return copied(program, given);
  if (/^(?:perl|ruby)$/.test(program) && hasOption(given, /^-[np]$/))
    return as(hasOption(given, /^-i$/) ? 'write' : 'read', operands);
  if (program === 'dd') return [...as('read', captured(args, /^if=(.+)/)), ...as('write', captured(args, /^of=(.+)/))];
  if (program === 'curl' || program === 'wget') {
    const sent = [...captured(args, /^(?:[\w-]+=)?@(.+)/), ...valuesOf(args, /^(?:-T|--upload-file|--post-file)$/)];
    return [
      ...as('read', sent),
      ...as('write', valuesOf(args, program === 'curl' ? /^(?:-\w*o|--output)$/ : /^-\w*O$/)),
    ];
  }
  if (program === 'find') return found(args);
  if (program === 'git' && GIT_SHOWS.test(operands[0]?.text ?? ''))
    return as('mention', captured(operands.slice(1), /^(?:[^:]+:)?([^:].*)/));
  return [];
}
