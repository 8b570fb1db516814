import fs from 'node:fs';
import path from 'node:path';
import { OWN_LOOK } from '../../../../machines/contracts/parts.ts';
import type { RecordedEvent, SegmentedRecorder } from '../../../../machines/contracts/recording.ts';
import { digest } from '../../../shared/digest.ts';
import { callers } from '../../recorder/callers.ts';
import { around } from '../../recorder/patch.ts';

/** Whose rules are running. */
export type Linting = 'nobody' | 'known plugins' | 'others';

/** Where ESLint finds and reads the files to lint. Configuration and ignore files are read elsewhere. */
const FINDS_FILES =
  /\/eslint\/lib\/(?:eslint\/(?:eslint|flat-eslint|eslint-helpers)|cli-engine\/(?:cli-engine|file-enumerator))\.js$|\/@humanfs\/node\//;

const { existsSync, readdirSync, statSync } = fs;

function listing(folder: string): string {
  const isFolder = existsSync(folder) && statSync(folder).isDirectory();
  return isFolder ? digest(readdirSync(folder).sort().join('/')) : 'absent';
}

const EVENTS: Record<string, (file: string) => RecordedEvent> = {
  readFile: (file) => ['read', file, existsSync(file)],
  readdir: (folder) => ['list', folder, listing(folder)],
  stat: (file) => ['probe', file, existsSync(file)],
};

/**
 * The recorder notes each path once. ESLint's own looks go past it, marked, so that it still notes a rule's look at the
 * same path. So does a known plugin's `stat`, which asks what is there, and not for a size that every edit changes.
 */
export function markOwnLooks(recorder: SegmentedRecorder, linting: () => Linting): void {
  const isOwn = (): boolean =>
    linting() === 'nobody' && FINDS_FILES.test(callers()[0]?.file.replaceAll(path.sep, '/') ?? '');
  for (const [name, eventOf] of Object.entries(EVENTS)) {
    const mark = (proceed: (args: unknown[]) => unknown, args: unknown[]): unknown => {
      const [file] = args;
      const isProbe = name === 'stat' && linting() === 'known plugins';
      if (typeof file !== 'string' || file.includes('node_modules') || !(isProbe || isOwn())) return proceed(args);
      // Only until it returns: other files are linted while its promise is pending.
      const unmute = recorder.mute();
      try {
        const event = eventOf(path.resolve(file));
        recorder.declare([isProbe ? event : ([...event, OWN_LOOK] as unknown as RecordedEvent)]);
        return proceed(args);
      } finally {
        unmute();
      }
    };
    around(fs.promises, name, mark);
    around(fs, `${name}Sync`, mark);
  }
}
