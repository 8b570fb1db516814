// Runs in place of `jest`, with the project's own Jest, configuration and arguments.
import { createRequire } from 'node:module';
import path from 'node:path';
import { around } from '../../recorder/patch.ts';
import { Channel, findRecorder, RUN_WHOLE } from '../channel.ts';
import {
  requireThrough,
  type Argv,
  type Configs,
  type RunResult,
  type ScriptTransformer,
  type Sequencer,
} from './api.ts';
import { Conductor } from './conductor.ts';
import { withEveryCore } from './default-workers.ts';
import { SEQUENCER_AND_REPORTER } from './handover.ts';
import { declareResolutions } from './resolutions.ts';
import { findingOf, textOf } from './results.ts';
import { checkingForm, mustRunWhole } from './settings.ts';
import { declareTransforms } from './transforms.ts';

interface Core {
  runCLI(argv: Argv, projects: string[]): Promise<{ results: RunResult }>;
}

interface CommandLine {
  buildArgv(args: string[]): Promise<Argv>;
}

const OLDEST_MAJOR = 29;
/** As long as Jest waits before it warns that it has not exited. */
const LEFTOVERS_MS = 1000;

const channel = new Channel();
const { runnerFolder, args } = channel.options;
const manifest = path.join(runnerFolder, 'package.json');
let conductor: Conductor | undefined;

function fromCore(name: string): unknown {
  return requireThrough(manifest, '@jest/core', name);
}

async function runWhole(): Promise<never> {
  await channel.send(RUN_WHOLE);
  process.exit();
}

/** Global setup is transformed in this process, before any sandbox is made. */
async function watchThisProcess({ configs }: Configs): Promise<void> {
  const recorder = findRecorder()?.segments();
  if (!recorder) return;
  for (const { cacheDirectory } of configs) recorder.ignore(cacheDirectory);
  const api = fromCore('@jest/transform') as { createScriptTransformer(config: object): Promise<ScriptTransformer> };
  declareTransforms(recorder, await api.createScriptTransformer({ ...configs[0], transform: [] }));
}

/** Comes between Jest's reading of its configuration and its use of it. */
async function takeOver(given: Configs, argv: Argv): Promise<Configs> {
  if (mustRunWhole(given)) return runWhole();
  const util = fromCore('jest-util') as { requireOrImportModule(file: string): Promise<new () => Sequencer> };
  const sequencer = new (await util.requireOrImportModule(given.globalConfig.testSequencer))();
  await watchThisProcess(given);
  const used = checkingForm(given, findRecorder() !== undefined);
  conductor = new Conductor({ channel, argv, given, used, sequencer });
  Object.defineProperty(process, SEQUENCER_AND_REPORTER, { value: conductor });
  return used;
}

async function runJest(): Promise<RunResult> {
  const { version } = requireThrough(manifest, './package.json') as { version: string };
  const major = Number.parseInt(version, 10);
  if (major < OLDEST_MAJOR) return runWhole();
  // As the command line does.
  process.env.NODE_ENV ??= 'test';
  process.argv.splice(1, Infinity, path.join(runnerFolder, 'bin/jest.js'), ...args);
  const core = requireThrough(manifest, '@jest/core') as Core;
  const commandLine = requireThrough(
    manifest,
    'jest-cli',
    major === OLDEST_MAJOR ? './build/run.js' : './build/index.js',
  );
  await channel.begin();
  const recorder = findRecorder()?.segments();
  // yargs lists the project's folder, in search of a version to print.
  const unmute = recorder?.mute();
  const argv = await (commandLine as CommandLine).buildArgv(args).finally(unmute);
  if (recorder) declareResolutions(recorder, createRequire(manifest).resolve('@jest/core'));
  around(fromCore('jest-config') as object, 'readConfigs', async (proceed, given) =>
    takeOver((await withEveryCore(() => proceed(given))) as Configs, argv),
  );
  return (await core.runCLI(argv, argv.projects?.length ? argv.projects : [process.cwd()])).results;
}

/** What has failed the run, beyond what its files have told. */
async function lateFailure(): Promise<string | undefined> {
  try {
    const { success } = await runJest();
    if (success || conductor?.hasSeenFailure) return undefined;
    return 'Every test passed, but Jest failed the run: a reporter or a results processor objects.';
  } catch (error) {
    // With nothing listed, the exit code and the output tell it.
    if (conductor?.hasListed) return textOf(error);
    console.error(textOf(error));
    process.exit(1);
  }
}

const onEarlyExit = (code: number): void => conductor?.onEarlyExit(code);
process.on('exit', onEarlyExit);
const late = await lateFailure();
process.off('exit', onEarlyExit);
await channel.send({ type: 'ended', findings: late ? [findingOf('an error outside any test', late, undefined)] : [] });
// Work that was left running can still fail the run. Handles that stay open longer do not hold it up.
if (!late && conductor?.awaitsLeftovers && !conductor.hasSeenFailure)
  setTimeout(() => process.exit(), LEFTOVERS_MS).unref();
else process.exit();
