// How the driver and the modules that Jest loads for it find each other's work.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import type { SegmentedRecorder } from '../../../../machines/contracts/recording.ts';
import { digest } from '../../../shared/digest.ts';
import type { ProjectConfig } from './api.ts';

/** A key on `process`. */
export const SEQUENCER_AND_REPORTER = Symbol.for('ues.jest.bridge');

// Taken now: a test may replace it and never put it back.
const append = appendFileSync;

function indexOf({ scratch }: SegmentedRecorder, { id }: ProjectConfig, file: string): string {
  return `${scratch}.${digest(`${id} ${file}`)}.logs`;
}

/** By way of a file, so that the project's runner and test framework stay as they are. */
export function leaveLogs(recorder: SegmentedRecorder, config: ProjectConfig, file: string, logs: string[]): void {
  append(indexOf(recorder, config, file), logs.map((log) => `${log}\n`).join(''));
}

export function logsLeftFor(recorder: SegmentedRecorder, config: ProjectConfig, file: string): string[] {
  const index = indexOf(recorder, config, file);
  return existsSync(index) ? readFileSync(index, 'utf8').split('\n').filter(Boolean) : [];
}
