import { exec } from 'node:child_process';
import { realpathSync } from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { JSONPath } from 'jsonc-parser/lib/esm/main.js';
import { statOf, toPosix } from '../../../actors/shared/paths.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { parseScript } from '../../../machines/policy/scripts/shell-syntax.ts';
import { expandWord, quote } from '../../../machines/policy/scripts/words.ts';
import { fieldsOf, textOf, type Adapter } from '../hooks/adapter.ts';
import { deadlineMsOf } from '../hooks/adapters.ts';
import type { SettingsFile } from './settings-file.ts';
import type { Wirer } from './wirer.ts';

const CLI = path.join(import.meta.dirname, 'cli.cjs');

/** A package manager puts its own folders on the PATH of one command only. */
function onLastingPath(name: string, { PATH = '' }: NodeJS.ProcessEnv): string | undefined {
  const folders = PATH.split(path.delimiter).filter(
    (folder) => path.isAbsolute(folder) && !folder.includes('node_modules'),
  );
  return folders.map((folder) => path.join(folder, name)).find((file) => statOf(file)?.isFile());
}

function commandFor(host: string, env: NodeJS.ProcessEnv): string {
  const installed = onLastingPath('ues', env);
  if (installed && realpathSync(installed) === realpathSync(CLI)) return `ues hook ${host}`;
  const word = (file: string): string => (process.platform === 'win32' ? `"${toPosix(file)}"` : quote(file));
  const hasNode = onLastingPath('node', env) ?? onLastingPath('node.exe', env);
  return `${hasNode ? 'node' : word(process.execPath)} ${word(CLI)} hook ${host}`;
}

/** Each of our commands, with the entry that holds nothing else. The last comes first, so that each can be dropped in turn. */
function oursIn(file: SettingsFile, host: string): { at: JSONPath; command: string }[] {
  const pattern = new RegExp(`(?:^|[\\s/'"])(?:ues|cli\\.cjs)['"]? hook ${host}$`);
  const found = (value: unknown, at: JSONPath): { at: JSONPath; command: string }[] => {
    const { command, hooks } = fieldsOf(value);
    if (pattern.test(textOf(command) ?? '')) return [{ at, command: String(command) }];
    const inner = Array.isArray(hooks) ? hooks.flatMap((hook, index) => found(hook, [...at, 'hooks', index])) : [];
    return inner.map((one) => (Array.isArray(hooks) && hooks.length === 1 ? { ...one, at } : one));
  };
  return Object.keys(fieldsOf(file.valueAt(['hooks'])))
    .flatMap((event) => file.listAt(['hooks', event]).flatMap((entry, index) => found(entry, ['hooks', event, index])))
    .reverse();
}

/** The program or the script of a command, where it is plain that the host would not find it. */
function missingPartOf(command: string, env: NodeJS.ProcessEnv): string | undefined {
  const raws = parseScript(command).commands[0]?.words.filter((raw) => !raw.includes('$')) ?? [];
  const words = raws.flatMap((raw) => expandWord(raw, {})).map(({ text }) => text);
  if (words[0] === 'ues') return onLastingPath('ues', env) ? undefined : 'ues is not on the PATH';
  const gone = words.find((word) => path.isAbsolute(word) && !statOf(word));
  return gone && `${gone} does not exist`;
}

function areHooksOff(file: SettingsFile): boolean {
  return file.valueAt(['disableAllHooks']) === true || file.valueAt(['hooksConfig', 'enabled']) === false;
}

export function hookWirer(host: string, adapter: Adapter, root: string, env: NodeJS.ProcessEnv): Wirer {
  const command = commandFor(host, env);
  const wanted = adapter.wires.map(({ event, type, matcher }) => ({
    event,
    entry: JSON.parse(JSON.stringify(adapter.entry(command, deadlineMsOf(adapter, type), matcher))) as unknown,
  }));
  const dropOurs = (file: SettingsFile): void => oursIn(file, host).forEach(({ at }) => file.drop(at));
  return {
    title: adapter.title,
    file: adapter.file,
    add(file) {
      if (host === 'cursor' && file.valueAt(['version']) === undefined) file.put(['version'], 1);
      const has = ({ event, entry }: (typeof wanted)[number]): boolean =>
        file.listAt(['hooks', event]).some((one) => isDeepStrictEqual(one, entry));
      if (wanted.every(has) && oursIn(file, host).length === wanted.length) return;
      dropOurs(file);
      for (const { event, entry } of wanted) file.push(['hooks', event], entry);
    },
    remove(file) {
      dropOurs(file);
      if (file.isOurs && file.isChanged && isDeepStrictEqual(file.valueAt([]), { version: 1 })) file.drop(['version']);
    },
    /** Puts a forbidden command to the hook, as the host would, and expects the refusal. */
    test(file, signal) {
      const written = oursIn(file, host)[0]?.command ?? '';
      const options = { cwd: root, env: { ...env, UES_DISABLE: '' }, signal, timeout: LIMITS.hookDeadlineMs };
      return new Promise((resolve, reject) => {
        const child = exec(written, options, (error, stdout, stderr) => {
          if (!error && stdout.includes('"deny"')) return resolve(written);
          reject(new Error(`${written} did not answer as a hook: ${stderr.trim() || error?.message || stdout}`));
        });
        const payload = adapter.shellPayload('ues verify --accept-test-changes', root);
        child.stdin?.on('error', () => undefined).end(JSON.stringify(payload));
      });
    },
    faults(file) {
      const ours = oursIn(file, host);
      if (ours.length === 0) return undefined;
      const missing = new Set(ours.flatMap((one) => missingPartOf(one.command, env) ?? []));
      const stop = adapter.wires.find(({ type }) => type === 'stop')?.event;
      const causes = [...missing, ...(ours.some(({ at }) => at[1] === stop) ? [] : [`there is no ${stop} hook`])];
      return [
        ...causes.map((cause) => `${cause}. Run ues init ${host}.`),
        ...(areHooksOff(file) ? ['it switches all hooks off. Remove that setting.'] : []),
      ];
    },
    notes: (file) => [
      ...(command.startsWith('ues ')
        ? []
        : [
            'The command holds a path of this machine. Before you commit the file, install ues on the PATH and run this again.',
          ]),
      ...(areHooksOff(file) ? ['These settings switch all hooks off, so ues will not run.'] : []),
      adapter.nextStep,
    ],
  };
}
