import type { ToolInfo } from '../../contracts/tools.ts';
import { mostRelevant } from '../pack/relevance.ts';
import { TOOL_BOUNDS } from './bounds.ts';

export const DISPATCHER = 'ues_tool_search';

const CORE =
  /^(?:read|write|edit|multi_?edit|apply_patch|bash|shell|powershell|(?:read|write|edit)_file|run_shell_command)$/i;

/** The first that matches. "Model" is in none of them: it is a word of databases, of code and of language models alike. */
const WORDS = {
  database: /\b(?:database|db|sql|sqlite|postgres(?:ql)?|mysql|mongo(?:db)?|redis|prisma|migrations?)\b/,
  browser: /\b(?:browser|playwright|puppeteer|chrom(?:e|ium)|screenshots?|devtools)\b/,
  deployment: /\b(?:deploy(?:ments?)?|docker|kubernetes|kubectl|helm|terraform)\b/,
  tracker: /\b(?:github|gitlab|jira|pull requests?)\b/,
  web: /\b(?:web|url|internet|websearch|webfetch)\b/,
  code: /\b(?:symbols?|definitions?|references|lsp|grep|glob|find|ls)\b/,
};

const OURS = {
  ues_code: 'code',
  ues_verify: 'verify',
  ues_advise: 'advise',
  ues_evidence: 'evidence',
  ues_delegate: 'delegate',
} as const;

export type Capability = keyof typeof WORDS | (typeof OURS)[keyof typeof OURS];

const spaced = (text: string): string =>
  text
    .slice(0, TOOL_BOUNDS.taskChars)
    .replaceAll(/(?<=[a-z])(?=[A-Z])|[_-]+/g, ' ')
    .toLowerCase();

export function capabilitiesIn(text: string): Capability[] {
  const words = spaced(text);
  return Object.entries(WORDS).flatMap(([name, pattern]) => (pattern.test(words) ? (name as Capability) : []));
}

export function isOurs(name: string): name is keyof typeof OURS {
  return Object.hasOwn(OURS, name);
}

/** A name says more than a description, which may mention anything. */
export function capabilityOf({ name, description }: ToolInfo): Capability | undefined {
  return isOurs(name) ? OURS[name] : (capabilitiesIn(name)[0] ?? capabilitiesIn(description)[0]);
}

export function isAlwaysShown({ name, isCore }: ToolInfo): boolean {
  return name === DISPATCHER || (isCore ?? CORE.test(name));
}

/** Those whose words bear on the text, the closest first. */
export function toolsAbout(text: string, tools: ToolInfo[]): ToolInfo[] {
  return mostRelevant(text, tools, ({ name, description }) => [spaced(name), description], tools.length);
}

/** A tool's name finds just that tool, so each one can be reached. */
export function searchTools(query: string, all: ToolInfo[]): ToolInfo[] {
  const words = new Set(query.toLowerCase().split(/[\s,]+/));
  const tools = all.filter(({ name }) => name !== DISPATCHER);
  const whole = tools.filter(({ name }) => name.toLowerCase() === query.trim().toLowerCase());
  if (whole.length > 0) return whole;
  const named = tools.filter(({ name }) => !CORE.test(name) && words.has(name.toLowerCase()));
  const wanted = capabilitiesIn(query);
  const capable = tools.filter((tool) => wanted.some((capability) => capability === capabilityOf(tool)));
  const others = [...toolsAbout(query, tools), ...capable].filter((tool) => !isAlwaysShown(tool));
  return [...new Set([...named, ...others])].slice(0, TOOL_BOUNDS.foundTools);
}
