import { observe } from '../../actors/observer/actor.ts';
import type { Settings } from '../../actors/shared/actor.ts';
import { connect } from '../../actors/shared/messaging.ts';
import { observerService, type Progress } from '../../machines/contracts/observer.ts';
import { notify } from '../notify.ts';
import { definedVariables, type VerifyOptions } from '../options.ts';

export interface Echo {
  show(progress: Progress): void;
  /** Settles once all has been shown. */
  close(): Promise<void>;
}

/** Gives a caller the progress of a verification that the resident runs, and journals. */
export function openEcho(settings: Settings, options: VerifyOptions): Echo {
  const actor = observe(settings);
  const observer = connect(observerService, actor.receive);
  const env = definedVariables(options.env);
  let shown: Promise<unknown> = Promise.resolve();
  return {
    show(progress) {
      shown = Promise.allSettled([shown, observer.report({ progress, env })]);
      notify(options.onProgress, progress);
    },
    close: () => shown.then(() => actor.stop()),
  };
}
