import path from 'node:path';
import { readJsonObject } from '../actors/shared/read-json-object.ts';
import { userFolder } from '../actors/shared/user-folder.ts';
import type { Environment } from '../machines/contracts/processes.ts';
import { SETTINGS, type Setting, type SettingName, type UserSettings } from '../machines/contracts/settings.ts';

const NAMES = Object.keys(SETTINGS) as SettingName[];

interface UserFile {
  path: string;
  values: Record<string, unknown>;
  problems: string[];
}

function readUserFile(env: Environment): UserFile {
  const folder = userFolder(env, 'config');
  const file = folder ? path.join(folder, 'settings.json') : '';
  const read = (file ? readJsonObject(file) : undefined) ?? { values: {} };
  if ('problem' in read) return { path: file, values: {}, problems: [`${read.problem} Its settings are not used.`] };
  const unknown = Object.keys(read.values).filter((name) => name !== '$schema' && !Object.hasOwn(SETTINGS, name));
  const problem = `${file}: there is no setting "${unknown.join('", "')}"; the settings are ${NAMES.join(', ')}.`;
  return { path: file, values: read.values, problems: unknown.length > 0 ? [problem] : [] };
}

/**
 * The first source that gives a setting decides it. An invalid value yields the default, not the next source's value:
 * a misspelt `off` must not uncover an `auto`. Notes never quote a value, which might be a key in the wrong place.
 */
export function readSettings(
  options: Partial<UserSettings>,
  env: Environment,
): { user: UserSettings; notes: string[] } {
  const file = readUserFile(env);
  const notes = [...file.problems];
  const outcomes = new Map<SettingName, 'given' | 'invalid'>();

  const decide = (name: SettingName): unknown => {
    const { variable, byDefault, expected, schema, isDestination }: Setting = SETTINGS[name];
    const given = [
      { source: `The option settings.${name}`, value: options[name] },
      // A blank variable is unset, but a blank destination is more likely a script's slip than a wish for the default.
      { source: variable, value: env[variable]?.trim() === '' && !isDestination ? undefined : env[variable] },
      { source: `${file.path}: ${name}`, value: file.values[name] },
    ].find(({ value }) => value !== undefined);
    if (!given || (given.value === null && byDefault === null)) return byDefault;
    const parsed = schema().safeParse(given.value);
    outcomes.set(name, parsed.success ? 'given' : 'invalid');
    if (parsed.success) return parsed.data;
    const instead = isDestination ? null : byDefault;
    notes.push(
      `${given.source} must be ${expected}. Using ${instead === null ? 'none' : JSON.stringify(instead)} instead.`,
    );
    return instead;
  };
  const user = Object.fromEntries(NAMES.map((name) => [name, decide(name)])) as UserSettings;

  // What could not be understood may have named another place for the user's code to go.
  const isInDoubt = file.problems.length > 0 || outcomes.get('advisorProvider') === 'invalid';
  const withheld = NAMES.filter((name) => isInDoubt && SETTINGS[name].isDestination && !outcomes.has(name));
  return { user: { ...user, ...Object.fromEntries(withheld.map((name) => [name, null])) }, notes };
}
