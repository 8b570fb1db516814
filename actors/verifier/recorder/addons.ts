// Native code reads files out of the recorder's sight.
import path from 'node:path';
import { callers, PURE_ADDON, TOOLCHAIN_ADDON } from './callers.ts';
import { around, before } from './patch.ts';
import type { Recording } from './recording.ts';

/** What swc, Lightning CSS and Rolldown export to read files by name. No transform for a runner goes through these. */
const READS_BY_NAME = [
  'parseFile',
  'parseFileSync',
  'transformFile',
  'transformFileSync',
  'bundle',
  'BindingBundler',
  'BindingWatcher',
  'BindingDevEngine',
];

/** Vitest's driver declares what goes into the configuration. */
const isBundlingViteConfig = (): boolean => callers().some(({ functionName }) => functionName === 'bundleConfigFile');

/** An addon widens, unless it reads nothing or a driver declares what it reads. `declared` may grow later. */
export function recordAddons(recording: Recording, declared: RegExp[]): void {
  const { role, transformsForRunner } = recording.settings;
  if (role === 'runner' || transformsForRunner) declared.push(TOOLCHAIN_ADDON);

  around(process, 'dlopen', (proceed, args) => {
    const [module, file] = [args[0] as { exports: object }, String(args[1])];
    recording.send('read', file, null);
    if (PURE_ADDON.test(file)) return proceed(args);
    if (!declared.some((addon) => addon.test(file))) {
      recording.send('opaque', `it loaded the addon ${path.basename(file)}`, file);
      return proceed(args);
    }
    const result = proceed(args);
    for (const name of READS_BY_NAME) {
      before(module.exports, name, () => {
        if (!isBundlingViteConfig()) recording.send('opaque', `it had ${path.basename(file)} read files`, file);
      });
    }
    return result;
  });
}
