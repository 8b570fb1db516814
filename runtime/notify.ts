/** Calls a listener of the host's, and drops what it throws. */
export function notify<Event>(listener: ((event: Event) => void) | undefined, event: Event): void {
  try {
    listener?.(event);
  } catch {
    // A listener has no say in the work that it hears of.
  }
}
