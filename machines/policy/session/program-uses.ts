// Which of a common program's arguments are files whose content it shows, copies or changes.
// A program that only uses a file, as `node --env-file=.env` does, is not here.
import { baseName } from '../paths.ts';
import { ASSIGNMENT, type Word } from '../scripts/words.ts';

export interface Use {
  /** `seed`: a copy of a template, which may make a secret file that is not there yet. */
  kind: 'read' | 'write' | 'mention' | 'seed';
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
/** Options whose value is neither an operand nor a file that is shown. */
const TAKES_VALUE = /^(?:--(?:exclude|exclude-dir|include|glob|iglob|ignore|type|regexp|expression|arg)|-[egABC])$/;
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

function operandsOf(args: Word[]): Word[] {
  return args.filter(({ text }, at) => !text.startsWith('-') && !TAKES_VALUE.test(args[at - 1]?.text ?? ''));
}

function valuesOf(args: Word[], option: RegExp): Word[] {
  return args.filter((_, at) => option.test(args[at - 1]?.text ?? ''));
}

const as = (kind: Use['kind'], words: Word[]): Use[] => words.map((word) => ({ kind, word }));
const captured = (words: Word[], pattern: RegExp): Word[] =>
  words.flatMap((word) => pattern.exec(word.text)?.slice(1, 2) ?? []).map((text) => ({ text, source: text }));

function searched(program: string, args: Word[]): Use[] {
  const has = (option: RegExp): boolean => args.some(({ text }) => option.test(text));
  const files = operandsOf(args)
    .filter(({ text }) => text !== '')
    .slice(has(/^(?:-e|--regexp|--expression)(?:=|$)/) && !program.endsWith('q') ? 0 : 1);
  return as(/^(?:sed|yq)$/.test(program) && has(/^(?:-\w*i|--in-?place)/) ? 'write' : 'read', files);
}

function copied(program: string, args: Word[]): Use[] {
  const local = (words: Word[]): Word[] => words.filter(({ text }) => !/^[^/]{2,}:/.test(text));
  const operands = operandsOf(args);
  const [folder] = program === 'rsync' ? [] : valuesOf(args, /^-t$/);
  const target = folder ?? operands.at(-1);
  const identities = program === 'scp' ? valuesOf(args, /^-i$/) : [];
  const sources = operands.filter((word) => word !== target && !identities.includes(word));
  const isSeed = program === 'cp' && sources.length === 1 && sources.every(({ text }) => isTemplate(text));
  return [
    ...as(program === 'mv' ? 'write' : 'read', local(sources)),
    ...as(isSeed ? 'seed' : 'write', local(target ? [target] : [])),
  ];
}

export function usesOf(program: string, args: Word[]): Use[] {
  const operands = operandsOf(args);
  if (READS.test(program)) return as('read', operands);
  if (WRITES.test(program))
    return as('write', program.startsWith('ch') ? operands.slice(1) : args.filter(({ text }) => !text.startsWith('-')));
  if (SEARCHES.test(program)) return searched(program, args);
  if (COPIES.test(program)) return copied(program, args);
  if (program === 'dd') return [...as('read', captured(args, /^if=(.+)/)), ...as('write', captured(args, /^of=(.+)/))];
  if (program === 'curl' || program === 'wget') {
    const sent = [...captured(args, /^(?:[\w-]+=)?@(.+)/), ...valuesOf(args, /^(?:-T|--upload-file|--post-file)$/)];
    return [
      ...as('read', sent),
      ...as('write', valuesOf(args, program === 'curl' ? /^(?:-\w*o|--output)$/ : /^-\w*O$/)),
    ];
  }
  if (program === 'find' && args.some(({ text }) => text === '-delete')) return as('write', operands.slice(0, 1));
  if (program === 'git' && GIT_SHOWS.test(operands[0]?.text ?? ''))
    return as('mention', captured(operands.slice(1), /^(?:[^:]+:)?([^:].*)/));
  return [];
}
