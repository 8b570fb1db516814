import Module from 'node:module';
import path from 'node:path';
import type { SegmentedRecorder } from '../../../machines/contracts/recording.ts';
import { watchedEnvironment } from './environment.ts';
import type { FileNotes } from './file-notes.ts';
import type { Modules } from './modules.ts';
import { noteNativeReaders } from './outside.ts';
import { around } from './patch.ts';
import type { Recording } from './recording.ts';

/** Splits a thread's recording by test file. To a footprint, each segment is a thread of its own. */
export function recordInSegments(recording: Recording, notes: FileNotes, modules: Modules): SegmentedRecorder {
  const own = recording.settings;
  const folder = path.dirname(own.log);
  let begun = 0;
  /** Segments that never ended. What the thread read before the next one began is in there too. */
  const abandoned: string[] = [];
  notes.isSegmented = true;
  recording.watch(() => modules.reset());

  // A module outside the sandbox is loaded once and keeps its state, so it counts for all files, by its bytes.
  around(Module, '_load', (proceed, args) => {
    const unshare = recording.share();
    try {
      return proceed(args);
    } finally {
      unshare();
    }
  });

  function end(thread: string): string[] {
    const { log, thread: current } = recording.settings;
    // Another file has begun meanwhile, or a share is still open: this file's inputs are in no certain place.
    if (current !== thread) return [];
    recording.watch(() => {
      modules.flush();
      noteNativeReaders(recording);
      modules.reset();
    });
    recording.send('end', thread);
    recording.switchTo(undefined);
    if (own.role === 'runner') return [...abandoned, log];
    recording.send('end', own.thread);
    return [own.log, ...abandoned, log];
  }

  return {
    scratch: path.join(folder, own.thread.replace(/\..*/, '')),
    begin() {
      const thread = `${own.thread}.file${++begun}`;
      if (recording.isInSegment) abandoned.push(recording.settings.log);
      recording.watch(() => {
        modules.reset();
        recording.switchTo({ ...own, role: 'worker', thread, log: path.join(folder, `${thread}.events`) });
        recording.send('start', thread, 'worker');
      });
      return () => end(thread);
    },
    share: () => recording.share(),
    mute: () => recording.mute(),
    declare(events) {
      const { noted } = recording;
      for (const event of events) {
        const key = JSON.stringify(event);
        if (!noted.has(key)) recording.sendLater(...event);
        noted.add(key);
      }
    },
    ignore: (ignored) => notes.ignore(ignored),
    watchEnvironment: (copy) => watchedEnvironment(recording, copy),
  };
}
