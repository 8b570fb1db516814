import { EPOCH_MS } from './scheduler.js';

const abortError = (signal) => Object.assign(new Error('Aborted', { cause: signal.reason }), { name: 'AbortError' });

/** A strand's view of time: the globals, and `node:timers/promises`. */
export function timeFor(scheduler, strand) {
  function cancel(timer) {
    if (timer) timer.isCancelled = true;
  }
  const setTimeout = (run, delayMs, ...values) =>
    scheduler.after(strand, delayMs >= 1 && delayMs < 2 ** 31 ? delayMs : 1, 'timer', () => run(...values));
  const setImmediate = (run, ...values) => scheduler.after(strand, 0, 'immediate', () => run(...values));

  function setInterval(run, everyMs) {
    const timer = setTimeout(function tick() {
      if (timer.isCancelled) return;
      setTimeout(tick, everyMs).keepsAlive = false;
      run();
    }, everyMs);
    return timer;
  }

  const promised = (start, value, { signal, ref = true } = {}) =>
    new Promise((resolve, reject) => {
      if (signal?.aborted) throw abortError(signal);
      const abort = () => {
        cancel(timer);
        reject(abortError(signal));
      };
      const timer = start(() => {
        signal?.removeEventListener('abort', abort);
        resolve(value);
      });
      timer.keepsAlive = ref;
      signal?.addEventListener('abort', abort, { once: true });
    });

  const now = () => Math.floor(EPOCH_MS + scheduler.nowMs);
  function timeout(delayMs) {
    const controller = new AbortController();
    setTimeout(() => controller.abort(new DOMException('Timed out', 'TimeoutError')), delayMs).unref();
    return controller.signal;
  }

  return {
    globals: {
      setTimeout,
      setInterval,
      setImmediate,
      clearTimeout: cancel,
      clearInterval: cancel,
      clearImmediate: cancel,
      Date: new Proxy(Date, {
        get: (real, key) => (key === 'now' ? now : real[key]),
        construct: (Real, values) => new Real(...(values.length > 0 ? values : [now()])),
      }),
      AbortSignal: new Proxy(AbortSignal, { get: (real, key) => (key === 'timeout' ? timeout : real[key]) }),
      performance: { now: () => scheduler.nowMs, timeOrigin: EPOCH_MS },
    },
    hrtime: { bigint: () => BigInt(Math.round(scheduler.nowMs * 1e6)) },
    promises: {
      setTimeout: (delayMs, value, options) => promised((run) => setTimeout(run, delayMs), value, options),
      setImmediate: (value, options) => promised(setImmediate, value, options),
    },
  };
}
