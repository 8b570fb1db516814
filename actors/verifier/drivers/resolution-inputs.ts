// What a resolver must have looked at, for those that work natively or from a cache.
import { existsSync } from 'node:fs';
import path from 'node:path';
import type { RecordedEvent } from '../../../machines/contracts/recording.ts';
import { isScriptFile } from '../../../machines/policy/paths.ts';

export function ancestorsOf(folder: string): string[] {
  return path.dirname(folder) === folder ? [folder] : [folder, ...ancestorsOf(path.dirname(folder))];
}

/** What an import of `target` could find: the file, the file with an extension, or a folder's entry point. */
export function candidates(target: string): RecordedEvent[] {
  const stem = isScriptFile(target) || target.endsWith('.json') ? target.replace(/\.[^.]+$/, '') : target;
  const events: RecordedEvent[] = [['stem', path.resolve(stem)]];
  if (existsSync(path.join(target, '.') + path.sep)) {
    events.push(['stem', path.join(target, 'index')], ['read', path.join(target, 'package.json'), null]);
  }
  return events;
}

/** The search for a bare specifier, through each `node_modules` from `folder` upwards. */
export function packageLookup(folder: string, specifier: string): RecordedEvent[] {
  const events: RecordedEvent[] = [];
  const [name = ''] = /^(?:@[^/]+\/)?[^/]+/.exec(specifier) ?? [];
  for (const ancestor of ancestorsOf(folder)) {
    const installed = path.join(ancestor, 'node_modules', name);
    events.push(['read', path.join(ancestor, 'package.json'), null], ['probe', installed, null]);
    if (!existsSync(installed)) continue;
    events.push(['read', path.join(installed, 'package.json'), null]);
    return specifier === name ? events : [...events, ...candidates(path.join(ancestor, 'node_modules', specifier))];
  }
  return events;
}
