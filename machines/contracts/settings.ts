import path from 'node:path';
import * as z from 'zod/mini';
import { LIMITS } from '../policy/limits.ts';
import { DRIFT_BUDGETS } from '../policy/tools/bounds.ts';
import { AdvisorMode, ReasoningMode } from './budget.ts';

/** The advisor's key is no setting: it is read from this variable when a request is made, and from nowhere else. */
export const KEY_VARIABLE = 'DEEPSEEK_API_KEY';
export const DEEPSEEK_BASE_URL = 'https://api.deepseek.com';
/** The name of the built-in site profile. */
export const DEEPSEEK_SITE = 'deepseek';

interface Kind<Value> {
  /** Completes "must be". */
  expected: string;
  /** It says where the user's code goes. Where they may have meant another place than the default, it is null. */
  isDestination?: boolean;
  /** Built on demand, because every command loads this table and most settings are never given. */
  schema: () => z.ZodMiniType<Value>;
}

export interface Setting<Value = unknown> extends Kind<Value> {
  variable: string;
  byDefault: Value;
}

const setting = <Value, const Default extends Value | null>(
  variable: string,
  kind: Kind<Value>,
  byDefault: Default,
): Setting<Value | Default> => ({ ...kind, variable, byDefault });

const trimmed = (): z.ZodMiniString<string> => z.string().check(z.trim(), z.minLength(1));
const word = (): z.ZodMiniString<string> => trimmed().check(z.toLowerCase());

const oneOf = <const Word extends string>(words: readonly Word[]): Kind<Word> => ({
  expected: `one of ${words.join(', ')}`,
  schema: () => z.pipe(word(), z.enum(words)),
});

const count = (unit: string, most: number, least = 1): Kind<number> => ({
  expected: `a whole number of ${unit}, from ${least} to ${most}`,
  schema: () =>
    z.pipe(z.union([z.number(), z.pipe(trimmed(), z.transform(Number))]), z.int().check(z.gte(least), z.lte(most))),
});

const or = <const Word extends string, Value>(other: Word, { expected, schema }: Kind<Value>): Kind<Value | Word> => ({
  expected: `${other} or ${expected}`,
  schema: () => z.union([oneOf([other]).schema(), schema()]),
});

const destination = (kind: Kind<string>): Kind<string | null> => ({ ...kind, isDestination: true });

const FLAG: Kind<boolean> = {
  expected: 'true or false',
  schema: () => z.union([z.boolean(), z.stringbool()]),
};

const NAME: Kind<string> = { expected: 'a name', schema: trimmed };

/** A relative path would be found in the repository. */
const ABSOLUTE_PATH: Kind<string> = {
  expected: 'an absolute path',
  schema: () => trimmed().check(z.refine((file) => path.isAbsolute(file))),
};

/** A program that is named by a relative path would be found in the repository too. */
const COMMAND: Kind<string[]> = {
  expected: 'a JSON list, or plain words, of a program (by name or absolute path) and its arguments',
  schema: () =>
    z.pipe(
      z.transform((given: unknown) => (typeof given === 'string' ? wordsOf(given.trim()) : given)),
      z.array(z.string()).check(z.refine(([program = '']) => path.isAbsolute(program) || /^[^/\\]+$/.test(program))),
    ),
};

/** No shell reads them, so quotes would not mean what they seem to. */
function wordsOf(text: string): unknown {
  if (!/["']|^\[/.test(text)) return text.split(/\s+/);
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const FOLDERS: Kind<string[]> = {
  expected: `absolute paths, in a list or joined by "${path.delimiter}"`,
  schema: () => {
    const split = z.transform((text: string) => text.split(path.delimiter).filter(Boolean));
    return z.pipe(
      z.union([z.array(z.string()), z.pipe(z.string(), split)]),
      z.array(z.string()).check(z.refine((folders) => folders.every((folder) => path.isAbsolute(folder)))),
    );
  },
};

export function isWebAddress(text: string): boolean {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return false;
  const { username, password } = new URL(text);
  return username === '' && password === '';
}

const ADDRESS: Kind<string> = {
  expected: 'an http:// or https:// address with no user name or password',
  schema: () => trimmed().check(z.refine(isWebAddress)),
};

/** Every setting of the user's, by its name in the options and in the user's file. */
export const SETTINGS = {
  advisorMode: setting('UES_WEB_REASONING_MODE', oneOf(AdvisorMode.options), 'off'),
  reasoningMode: setting('UES_REASONING_MODE', oneOf(ReasoningMode.options), 'balanced'),
  advisorProvider: setting('UES_ADVISOR_PROVIDER', oneOf(['api', 'browser']), 'api'),
  advisorBaseUrl: setting('UES_ADVISOR_BASE_URL', destination(ADDRESS), DEEPSEEK_BASE_URL),
  advisorModel: setting('UES_ADVISOR_MODEL', NAME, 'deepseek-flash'),
  /** Inside Pi, one of its own models is the advisor, with the user's login there. */
  piAdvisorModel: setting('UES_PI_ADVISOR_MODEL', NAME, null),
  advisorContextTokens: setting(
    'UES_DEEPSEEK_CONTEXT_TOKENS',
    or('auto', count('tokens', LIMITS.settableTokens)),
    'auto',
  ),
  /** For one answer, with its retries. */
  advisorTimeoutMs: setting('UES_ADVISOR_TIMEOUT_MS', count('milliseconds', LIMITS.longestAdviceMs), LIMITS.adviceMs),
  /** The longest that a run in `auto` waits for one consultation. */
  advisorWaitMs: setting('UES_ADVISOR_WAIT_MS', count('milliseconds', LIMITS.longestAdviceMs), LIMITS.adviceWaitMs),
  browserPath: setting('UES_BROWSER_PATH', ABSOLUTE_PATH, null),
  browserSiteProfile: setting('UES_BROWSER_SITE_PROFILE', destination(or(DEEPSEEK_SITE, ABSOLUTE_PATH)), DEEPSEEK_SITE),
  browserHeadless: setting('UES_BROWSER_HEADLESS', FLAG, true),
  /** The command of a child agent, and one for an agent that cannot write. */
  childAgent: setting('UES_CHILD_AGENT', COMMAND, null),
  childReader: setting('UES_CHILD_READER', COMMAND, null),
  toolDescriptions: setting('UES_TOOL_DESCRIPTION_PROFILE', oneOf(['full', 'compact', 'minimal', 'auto']), 'full'),
  outputEconomy: setting('UES_TOOL_OUTPUT_ECONOMY', oneOf(['off', 'auto', 'on']), 'auto'),
  /** It can only tighten the budget of the prefix guard's mode. */
  prefixDriftBudget: setting('UES_PREFIX_DRIFT_BUDGET', count('parts', DRIFT_BUDGETS.TOKEN, 0), null),
  observer: setting('UES_PROGRESS_OBSERVER_V2', oneOf(['compact', 'detailed', 'off']), 'compact'),
  /** Whether a resident is used or offered at all. */
  resident: setting('UES_RESIDENT', FLAG, true),
  residentIdleMs: setting(
    'UES_RESIDENT_IDLE_MS',
    count('milliseconds', LIMITS.longCallTimeoutMs),
    LIMITS.residentIdleMs,
  ),
  stopWaitMs: setting('UES_STOP_WAIT_MS', count('milliseconds', LIMITS.longestStopWaitMs), LIMITS.stopWaitMs),
  backgroundProof: setting('UES_BACKGROUND_PROOF', FLAG, true),
  /** Where an agent may read and write, beside its work tree. */
  extraFolders: setting('UES_EXTRA_FOLDERS', FOLDERS, null),
  socketFolder: setting('UES_SOCKET_FOLDER', ABSOLUTE_PATH, null),
};

export type SettingName = keyof typeof SETTINGS;

/** Holds no secret, so it may be shown. */
export type UserSettings = { [Name in SettingName]: (typeof SETTINGS)[Name]['byDefault'] };
