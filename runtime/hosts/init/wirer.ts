import type { SettingsFile } from './settings-file.ts';

/** How one host is wired. */
export interface Wirer {
  title: string;
  /** The host's settings, from the root. */
  file: string;
  add(file: SettingsFile): void;
  remove(file: SettingsFile): void;
  /** Gives what it ran, and rejects if that did not work. */
  test(file: SettingsFile, signal: AbortSignal | undefined): Promise<string>;
  /** What keeps the wiring from working, each with its way out. It runs nothing. Undefined where there is no wiring. */
  faults(file: SettingsFile): string[] | undefined;
  notes(file: SettingsFile): string[];
}
