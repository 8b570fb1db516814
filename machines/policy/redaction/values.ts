import { parseEnv } from 'node:util';
import { baseName } from '../paths.ts';
import { patternSpans } from './patterns.ts';
import { isPlaceholder, isSecretName, isSettingName, mentionsSecret } from './names.ts';
import { LENGTHS, looksRandom } from './shapes.ts';

export type Variable = [name: string, value: string];
/** People keep secrets in a `.env` file under any name; most of an environment, or of a template, is no secret. */
export type Origin = 'dotenv' | 'environment';

const URL_START = /^(?:jdbc:)?[a-z][a-z\d+.-]*:\/\//i;
/** People leave `/` and `#` unescaped in one. */
const LOOSE_PASSWORD = /^[^/]*\/\/[^:/]*:(?!\d+[/?#])(.+)@/;
const PATH = /^(?:~|\.{1,2}|[A-Za-z]:)?[\\/]/;
const BASE64 = /^[A-Za-z\d+/]+=*$/;
const SETTINGS = [
  /^v?\d+(?:[.:,-]\d+)+(?:[-+][a-z\d.]+)?$/,
  /^(?:[\w.+-]+@)?[a-z\d-]+(?:\.[a-z\d-]+)*\.[a-z]{2,12}(?::\d+)?$/,
  /^[a-z][a-z\d-]*:\d{2,5}$/,
  /^[a-z]{2}[-_][A-Z]{2}(?:\.[\w-]+)?$/,
  /^--[a-z]/,
];

function isPath(value: string): boolean {
  return PATH.test(value) && !(BASE64.test(value) && looksRandom(value));
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** A webhook's address carries its key in the path or the query, and a DSN in place of the user. */
function keysInUrl(url: string): string[] {
  const parts = url.replace(URL_START, '').split(/[/?&=#@:;]/);
  const keys = parts.filter((part) => part.length >= LENGTHS.telling && !part.includes('.') && looksRandom(part));
  return [...keys, ...(LOOSE_PASSWORD.exec(url)?.slice(1) ?? [])];
}

function leavesOf(name: string, value: string): Variable[] | undefined {
  if (!/^[[{]/.test(value)) return undefined;
  const leaves: Variable[] = [];
  try {
    JSON.parse(value, (key, leaf: unknown) => {
      if (typeof leaf === 'string') leaves.push([/^\d+$/.test(key) ? name : key, leaf]);
      return leaf;
    });
    return leaves;
  } catch {
    return undefined;
  }
}

function isSecretAsAWhole(name: string, value: string, origin: Origin): boolean {
  if (isPlaceholder(value)) return false;
  if (isSecretName(name)) return !isPath(value) || /pass|pwd|secret/i.test(name);
  if (isPath(value) || SETTINGS.some((shape) => shape.test(value))) return false;
  if (mentionsSecret(name)) return value.length >= LENGTHS.piece && looksRandom(value);
  const isToken = value.length >= LENGTHS.telling && !/[\s;,]/.test(value) && looksRandom(value);
  if (origin === 'environment') return isToken && !isSettingName(name);
  if (isSettingName(name)) return isToken;
  return value.length >= (looksRandom(value) ? LENGTHS.piece : LENGTHS.unexplained);
}

/** The texts that must not be seen, out of one variable. Of a URL or of JSON, only some parts are. */
export function secretsOf([name, padded]: Variable, origin: Origin): string[] {
  const value = padded.trim();
  const leaves = leavesOf(name, value);
  if (leaves) return leaves.flatMap((leaf) => secretsOf(leaf, isSecretName(name) ? 'dotenv' : origin));
  const parts = patternSpans(value).map(([start, end]) => value.slice(start, end));
  if (URL_START.test(value)) parts.push(...keysInUrl(value));
  else if (isSecretAsAWhole(name, value, origin)) parts.push(value);
  return parts.flatMap((part) => [part, decoded(part)]).filter((part) => !isPlaceholder(part));
}

const ASSIGNMENT = /^[#\s]*(?:export\s+)?([\w.-]+)\s*=(.*)$/;
/** As YAML has it, and as some loaders of `.env` files accept. */
const MAPPING = /^[\s-]*["']?([\w.-]+)["']?:\s(.*)$/;
const QUOTED = /^(["'`])((?:\\.|(?!\1)[^\\])*)\1/;

/** What a shell or Docker would make of one line: escapes count, and so does a `#` inside a word. */
function readLine(line: string): Variable[] {
  const [, name, rest] = ASSIGNMENT.exec(line) ?? MAPPING.exec(line) ?? [];
  if (name === undefined || rest === undefined) return [];
  const quoted = QUOTED.exec(rest.trim())?.[2];
  if (quoted !== undefined) return [[name, quoted.replaceAll('\\n', '\n').replace(/\\(["'`$\\])/g, '$1')]];
  return /^\s*["'`]/.test(rest) ? [] : [[name, rest.split(/\s#/)[0] ?? '']];
}

/** Loaders disagree, so every reading counts, and so do values that are overridden or commented out. */
function dotenvVariables(saved: string): Variable[] {
  const text = saved.replace(/\r\n?/g, '\n');
  return [...Object.entries(parseEnv(text) as Record<string, string>), ...text.split('\n').flatMap(readLine)];
}

export const DOTENV = /^\.env|\.env$|^\.dev\.vars/i;
const TEMPLATE = /\.(?:example|sample|template|dist|defaults)(?:\.|$)/i;

/** Out of a file that is kept private: its variables, its JSON or, where a line is neither, that line. */
export function secretsInFile(file: string, text: string): string[] {
  if (text.includes('\0')) return [];
  const name = baseName(file);
  const isBare = (line: string): boolean =>
    !DOTENV.test(name) && !/^\s*(?:[#;[]|-----|\/\/)|:\s*$/.test(line) && readLine(line).length === 0;
  const bare = text.split(/\r?\n/).filter(isBare);
  const variables = leavesOf('', text.trim()) ?? [
    ...dotenvVariables(text),
    ...bare.map((line): Variable => ['', line]),
  ];
  return variables.flatMap((variable) => secretsOf(variable, TEMPLATE.test(name) ? 'environment' : 'dotenv'));
}
