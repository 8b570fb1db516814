/** For a chart whose timers must not keep an idle process alive. */
export const idleClock = {
  setTimeout: (action: () => void, delayMs: number): NodeJS.Timeout => setTimeout(action, delayMs).unref(),
  clearTimeout,
};
