import { execFile } from 'node:child_process';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { readJsonObject } from '../../../actors/shared/read-json-object.ts';
import { fromRoot, statOf } from '../../../actors/shared/paths.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import manifest from '../../../package.json' with { type: 'json' };
import { fieldsOf, textsOf } from '../hooks/adapter.ts';
import type { SettingsFile } from './settings-file.ts';
import type { Wirer } from './wirer.ts';

const PACKAGE = path.dirname(import.meta.dirname);
const LOADS = 'import(process.argv[1]).then((module) => process.exit(typeof module.default === "function" ? 0 : 1))';

function manifestIn(folder: string): Record<string, unknown> {
  const read = readJsonObject(path.join(folder, 'package.json'));
  return read && 'values' in read ? read.values : {};
}

function extensionIn(folder: string): string {
  const [name = 'package.json'] = textsOf(fieldsOf(manifestIn(folder).pi).extensions);
  return path.resolve(folder, name);
}

/** Pi's wiring is one entry of `packages`: the folder of this package. */
export function piWirer(root: string): Wirer {
  const base = path.join(root, '.pi');
  const isInProject = !fromRoot(root, PACKAGE).startsWith('..');
  const source = isInProject ? fromRoot(base, PACKAGE) : PACKAGE;
  const oursIn = (file: SettingsFile): { index: number; folder: string }[] =>
    file.listAt(['packages']).flatMap((entry, index) => {
      const folder = path.resolve(base, textsOf(entry, fieldsOf(entry).source)[0] ?? '');
      const isOurs = path.basename(folder) === manifest.name || manifestIn(folder).name === manifest.name;
      return isOurs ? { index, folder } : [];
    });
  const remove = (file: SettingsFile): void => {
    for (const { index } of oursIn(file).reverse()) file.drop(['packages', index]);
  };
  return {
    title: 'Pi',
    file: '.pi/settings.json',
    add(file) {
      const [first, second] = oursIn(file);
      if (first?.folder === PACKAGE && !second) return;
      remove(file);
      file.push(['packages'], source);
    },
    remove,
    /** Pi passes over an extension that is missing, in silence. So it is found as Pi would find it, and loaded. */
    async test(file, signal) {
      const extension = extensionIn(oursIn(file)[0]?.folder ?? '');
      const args = ['--eval', LOADS, pathToFileURL(extension).href];
      await promisify(execFile)(process.execPath, args, { signal, timeout: LIMITS.hookDeadlineMs });
      return `loading ${extension}`;
    },
    faults(file) {
      // An address such as `git:host/name` is for Pi to fetch.
      const local = oursIn(file).filter(({ folder }) => !/^\w{2,}:/.test(path.relative(base, folder)));
      if (local.length === 0) return undefined;
      const missing = local.map(({ folder }) => extensionIn(folder)).filter((extension) => !statOf(extension));
      return missing.map((extension) => `${extension} does not exist. Run ues init pi.`);
    },
    notes: () => [
      ...(isInProject ? [] : ['The entry is a path of this machine, so do not commit it.']),
      'Start Pi in this folder, and trust the project. Without --approve, pi -p skips the package and runs unsupervised.',
    ],
  };
}
