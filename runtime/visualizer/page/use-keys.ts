import { useLayoutEffect } from 'preact/hooks';

/** Keys of the whole page. A field or a menu keeps its own, and a button its space. */
export function useKeys(actions: Record<string, () => void>): void {
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent): void => {
      const action = actions[event.key];
      const owners = `select, input[type=search]${event.key === ' ' ? ', button, input[type=checkbox]' : ''}`;
      const isTaken = event.ctrlKey || event.metaKey || event.altKey || (event.target as Element).matches(owners);
      if (!action || isTaken) return;
      event.preventDefault();
      action();
    };
    document.addEventListener('keydown', listener);
    return () => document.removeEventListener('keydown', listener);
  });
}
