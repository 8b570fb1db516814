import { emitKeypressEvents, type Key } from 'node:readline';
import { createSupervisor, findRoot, openCensor, type Watch } from '../index.ts';
import { renderResult } from './render.ts';
import { EXIT_CODES, print } from './terminal.ts';
import { plainView, screenView } from './watch-view.ts';

export interface WatchFlags {
  json?: boolean;
  timeout?: number;
}

function takeKeys(watch: Watch): Disposable {
  const { stdin } = process;
  const onKey = (_text: string, { name, ctrl }: Key): void => {
    // Raw input turns these two into keys.
    if (ctrl && name === 'c') process.kill(process.pid, 'SIGINT');
    else if (name === (ctrl ? 'd' : 'q')) void watch.close();
    else if (!ctrl && name === 'a') watch.runAll();
    else if (!ctrl && (name === 'r' || name === 'return')) watch.rerun();
  };
  emitKeypressEvents(stdin);
  stdin.setRawMode(true).on('keypress', onKey);
  return { [Symbol.dispose]: () => void stdin.setRawMode(false).off('keypress', onKey).pause() };
}

/** Runs until it is quit, interrupted or no longer read. Quitting exits with the code of the verdict that stands. */
export async function watchCommand({ json, timeout: timeoutMs }: WatchFlags, signal: AbortSignal): Promise<void> {
  const hasScreen = !json && process.stdout.isTTY && process.stdin.isTTY && process.env.TERM !== 'dumb';
  await using supervisor = await createSupervisor({ root: findRoot(process.cwd()), progress: !hasScreen, offer: true });
  const censor = await openCensor(supervisor.root);
  using view = hasScreen
    ? screenView(process.stdout)
    : plainView((result) => print(result, json, (value, colours) => censor.rendered(renderResult(value, colours))));
  let code = EXIT_CODES.UNVERIFIED;
  await using watch = await supervisor.watch({
    signal,
    timeoutMs,
    onProgress: (progress) =>
      view.onProgress?.(
        progress.type === 'failure' ? { ...progress, failure: censor.failure(progress.failure) } : progress,
      ),
    onEvent(event) {
      if (event.type === 'verifying') code = EXIT_CODES.UNVERIFIED;
      view.onEvent(event);
    },
  });
  using _keys = hasScreen ? takeKeys(watch) : undefined;
  process.stdout.on('error', () => void watch.close());
  for await (const result of watch) {
    code = EXIT_CODES[result.verdict];
    view.onVerdict(censor.result(result));
  }
  process.exitCode = code;
}
