// Preloaded into the project's processes. It must change nothing that a test can see.
import { syncBuiltinESMExports } from 'node:module';
import { getEnvironmentData } from 'node:worker_threads';
import {
  OWNER_VARIABLE,
  RECORDER_HANDLE,
  RECORDER_VARIABLE,
  type RecorderHandle,
  type RecorderSettings,
  type SegmentedRecorder,
} from '../../../machines/contracts/recording.ts';
import { whyRecordingIsUntrusted } from '../../../machines/policy/platforms.ts';
import { recordAddons } from './addons.ts';
import { userCaller } from './callers.ts';
import { recordChildren, THREAD_SETTINGS } from './children.ts';
import { recordEnvironment } from './environment.ts';
import { FileNotes } from './file-notes.ts';
import { recordFiles } from './files.ts';
import { checkInternals } from './internals.ts';
import { Modules } from './modules.ts';
import { noteNativeReaders, recordOutside } from './outside.ts';
import { around, before } from './patch.ts';
import { Recording } from './recording.ts';
import { takeTestEvents } from './test-parent.ts';
import { recordInSegments } from './segments.ts';

/** From `preload.ts`, through the function that the build wraps this bundle in. */
declare const shareCompiled: () => void;

/** Reads our settings, and takes them out of the project's sight. */
function takeSettings(): RecorderSettings | undefined {
  const { env, execArgv } = process;
  if (execArgv[1] === __filename) execArgv.splice(0, 2);
  const text = env[RECORDER_VARIABLE];
  if (text === undefined) return getEnvironmentData(THREAD_SETTINGS) as RecorderSettings | undefined;
  const settings = JSON.parse(text) as RecorderSettings;
  delete env[RECORDER_VARIABLE];
  if (settings.nodeOptions === undefined) delete env.NODE_OPTIONS;
  else env.NODE_OPTIONS = settings.nodeOptions;
  return settings;
}

function record(settings: RecorderSettings): void {
  const owner = process.env[OWNER_VARIABLE];
  delete process.env[OWNER_VARIABLE];
  const recording = new Recording(settings);
  const notes = new FileNotes(recording);
  const modules = new Modules(recording, notes);
  if (settings.testReport) takeTestEvents(settings.testReport);
  const declaredAddons: RegExp[] = [];
  let distrust = whyRecordingIsUntrusted(process);
  try {
    checkInternals();
    recordFiles(recording, notes);
    recordChildren(recording, notes, owner);
    recordOutside(recording);
    recordAddons(recording, declaredAddons);
    recordEnvironment(recording);
  } catch (error) {
    distrust ??= `the recorder failed (${String(error)})`;
  }
  if (distrust) recording.send('opaque', distrust, null);

  let segmented: SegmentedRecorder | undefined;
  const handle: RecorderHandle = {
    flush() {
      recording.watch(() => {
        modules.flush();
        noteNativeReaders(recording);
        shareCompiled();
      });
      recording.send('end', settings.thread);
      return { log: settings.log, modules: modules.evaluatedIds };
    },
    mute: () => recording.mute(),
    ignore: (folder) => notes.ignore(folder),
    leaveAddonToDriver: (addon) => void declaredAddons.push(addon),
    leaveModulesToDriver: (claims) => void (notes.driverClaims = claims),
    setFindingTests: (isFinding) => void (notes.isFindingTests = isFinding),
    segments: () => (segmented ??= recordInSegments(recording, notes, modules)),
  };
  Object.defineProperty(process, RECORDER_HANDLE, { value: handle });

  // After the project's own exit handlers, whether they return, throw or exit again.
  let hasEnded = false;
  const end = (): void => {
    if (!hasEnded && settings.role !== 'worker') handle.flush();
    hasEnded = true;
  };
  around(process, 'emit', (proceed, args) => {
    try {
      return proceed(args);
    } finally {
      // A test of an exit handler emits the event itself, and goes on.
      if (args[0] === 'exit' && Reflect.get(process, '_exiting')) end();
    }
  });
  before(process, 'reallyExit', end);
  if (settings.role === 'test') before(process, 'exit', () => recording.send('exit', userCaller()));

  recording.watch(syncBuiltinESMExports);
  // Last: a thread that never says this is taken to be unobserved.
  recording.send('start', settings.thread, settings.role);
}

const settings = takeSettings();
if (settings && !(RECORDER_HANDLE in process)) record(settings);
