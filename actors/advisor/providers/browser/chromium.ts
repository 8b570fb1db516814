import path from 'node:path';
import type { Environment } from '../../../../machines/contracts/processes.ts';
import type { Setback } from '../../../../machines/contracts/provider.ts';
import { SETTINGS } from '../../../../machines/contracts/settings.ts';
import type { Settings } from '../../../shared/actor.ts';
import { statOf } from '../../../shared/paths.ts';

const PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome.exe'];
/** What a browser needs of the environment, which leaves out the user's keys. */
const NEEDED =
  /^(?:PATH|HOME|USER|LANG.*|LC_.*|TZ|TMPDIR|TE?MP|(?:WAYLAND_)?DISPLAY|XAUTHORITY|XDG_.*|DBUS_.*|(?:https?|all|no)_proxy|SystemRoot|USERPROFILE|(?:LOCAL)?APPDATA)$/i;

const FLAGS = [
  // A pipe, where a port would be open to every user of the machine.
  '--remote-debugging-pipe',
  // Pages see `navigator.webdriver`.
  '--enable-automation',
  '--no-first-run',
  '--no-default-browser-check',
  '--hide-crash-restore-bubble',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--disable-extensions',
  '--disable-breakpad',
  // A conversation in a tab that is not in front must keep drawing its answer.
  '--disable-background-timer-throttling',
  '--disable-backgrounding-occluded-windows',
  '--disable-renderer-backgrounding',
  // A keyring would ask for a password where nobody is watching.
  '--password-store=basic',
  '--use-mock-keychain',
];

/** The repository may be on the PATH, as it is under `npm run`, but must not supply what gets the user's sign-in. */
export function findChromium({ user, env, root, gitTop }: Settings): string | Setback {
  const isOutside = (folder: string): boolean =>
    path.isAbsolute(folder) &&
    !folder.includes('node_modules') &&
    !path.join(folder, path.sep).startsWith(path.join(gitTop ?? root, path.sep));
  const folders = (env.PATH ?? '').split(path.delimiter).filter(isOutside);
  const candidates = user.browserPath
    ? [user.browserPath]
    : folders.flatMap((folder) => PROGRAMS.map((name) => path.join(folder, name)));
  const missing = user.browserPath
    ? `There is no browser at ${user.browserPath}`
    : 'Chromium was not found on the PATH';
  const cause = `${missing}. Install Chromium or Chrome, or set ${SETTINGS.browserPath.variable} to its program.`;
  return candidates.find((file) => statOf(file)?.isFile()) ?? { state: 'unavailable', cause };
}

export function chromiumArguments(profileFolder: string, isHeadless: boolean): string[] {
  return [
    ...FLAGS,
    `--user-data-dir=${profileFolder}`,
    ...(isHeadless ? ['--headless', '--disable-gpu'] : []),
    // Chromium refuses to start as root with its sandbox. Everyone else keeps it.
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    'about:blank',
  ];
}

export function chromiumEnvironment(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => NEEDED.test(name)));
}
