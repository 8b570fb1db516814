/** A state, as it is drawn. */
export interface StateShape {
  /** With dots, as in the journal. The root's is ''. */
  path: string;
  name: string;
  kind: 'atomic' | 'compound' | 'parallel' | 'final' | 'history';
  /** The path of the child that it starts in. */
  initial?: string;
  /** The effects that it runs, and the events that it takes without moving. */
  details: string[];
  children: StateShape[];
}

/** All the transitions from one state to another, with a label for each. */
export interface ArrowShape {
  source: string;
  target: string;
  labels: string[];
}

export interface ChartShape {
  id: string;
  file: string;
  /** The comment on its machine. */
  about: string;
  root: StateShape;
  arrows: ArrowShape[];
}

export function statesOf(state: StateShape): StateShape[] {
  return [state, ...state.children.flatMap(statesOf)];
}

/** XState's own events, by what they mean. */
export function eventName(type: string): string {
  const [, delay] = /^xstate\.after\.([^.]+)/.exec(type) ?? [];
  if (delay !== undefined) return `after ${delay}${/^\d+$/.test(delay) ? ' ms' : ''}`;
  return /^xstate\.(\w+)/.exec(type)?.[1] ?? type;
}
