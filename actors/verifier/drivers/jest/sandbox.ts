// Jest's `runtime`: made once for each test file, in whichever thread runs it, before its setup files.
import type { SegmentedRecorder } from '../../../../machines/contracts/recording.ts';
import { around } from '../../recorder/patch.ts';
import { findRecorder } from '../channel.ts';
import { requireThrough, type ProjectConfig, type ScriptTransformer, type TestEnvironment } from './api.ts';
import { during } from './during.ts';
import { leaveLogs } from './handover.ts';
import { declareResolutions } from './resolutions.ts';
import { declareTransforms } from './transforms.ts';

interface RuntimeClass {
  new (...args: unknown[]): object;
  createResolver(config: ProjectConfig, moduleMap: unknown): object;
}

/** The copy of Jest that has asked for this module. */
const JEST_RUNNER = module.parent?.filename ?? '';
const TEST_FILE_ARGUMENT = 2;

function recordFile(recorder: SegmentedRecorder, environment: TestEnvironment, onEnd: (logs: string[]) => void): void {
  const endSegment = recorder.begin();
  const end = (): void => onEnd(endSegment());
  const { process: sandboxed } = environment.global;
  if (sandboxed) sandboxed.env = recorder.watchEnvironment(sandboxed.env);
  // An environment lives outside the sandbox, and may keep what it reads for the next file.
  for (const hook of ['setup', 'handleTestEvent']) {
    around(environment, hook, (proceed, args) => during(recorder.share(), () => proceed(args)));
  }
  around(environment, 'teardown', (proceed, args) => during(end, () => during(recorder.share(), () => proceed(args))));
}

export default function RecordedRuntime(
  config: ProjectConfig,
  environment: TestEnvironment,
  resolver: { _moduleMap: unknown },
  transformer: ScriptTransformer,
  ...rest: unknown[]
): object {
  const { default: Runtime } = requireThrough(JEST_RUNNER, 'jest-runtime') as { default: RuntimeClass };
  const recorder = findRecorder()?.segments();
  if (!recorder) return new Runtime(config, environment, resolver, transformer, ...rest);

  recorder.ignore(config.cacheDirectory);
  declareTransforms(recorder, transformer);
  declareResolutions(recorder, JEST_RUNNER);
  const file = String(rest[TEST_FILE_ARGUMENT]);
  recordFile(recorder, environment, (logs) => leaveLogs(recorder, config, file, logs));
  // A resolver that remembers an earlier file's answers would hide this file's questions.
  const forgetful = Runtime.createResolver(config, resolver._moduleMap);
  return new Runtime(config, environment, forgetful, transformer, ...rest);
}
