// The build runs this over every module in machines/, for the page and for docs/statecharts.md.
import { StateMachine, type AnyStateMachine, type AnyStateNode, type AnyTransitionDefinition } from 'xstate';
import { eventName, type ArrowShape, type ChartShape, type StateShape } from './chart-shape.ts';

/** A name, a name with parameters, a function, or one of XState's combinators. */
type Guard =
  | string
  | { type: string; params?: unknown }
  | (((...given: never[]) => unknown) & { guards?: Guard[]; stateValue?: unknown; check?: () => boolean });

const GUARD_CHARS = 64;
const DETAIL_CHARS = 30;

const wordsIn = (value: unknown): string[] =>
  typeof value === 'object' && value !== null ? Object.values(value).flatMap(wordsIn) : [String(value)];

function guardName(guard: Guard): string {
  if (typeof guard === 'string') return guard;
  if (typeof guard === 'object') {
    const hasWords = guard.params !== undefined && typeof guard.params !== 'function';
    return [guard.type, ...(hasWords ? wordsIn(guard.params) : [])].join(' ');
  }
  if (guard.stateValue !== undefined) return `in ${wordsIn(guard.stateValue).join(', ')}`;
  if (guard.guards) {
    const [names, combinator = ''] = [guard.guards.map(guardName), guard.check?.name];
    return combinator.includes('Not')
      ? `not ${names.join()}`
      : names.join(combinator.includes('Or') ? ' or ' : ' and ');
  }
  const body = String(guard)
    .replace(/^[^]*?=>\s*/, '')
    .replaceAll(/\b(?:context|event)\.(?:output\.)?/g, '')
    .replaceAll(' !== void 0', '')
    .replaceAll(/\s+/g, ' ');
  return body.length > GUARD_CHARS ? `${body.slice(0, GUARD_CHARS - 1)}…` : body;
}

function labelOf({ eventType, guard }: AnyTransitionDefinition, index: number): string {
  const condition = guard ? `[${guardName(guard as Guard)}]` : index > 0 ? '[else]' : '';
  return `${eventName(eventType)} ${condition}`.trim();
}

/** In lists, of each of which the first that is enabled is taken. */
function transitionsOf(node: AnyStateNode): AnyTransitionDefinition[][] {
  return [...node.transitions.values(), node.always ?? []];
}

function wrapped(start: string, words: string[]): string[] {
  const lines: string[] = [];
  for (const word of new Set(words)) {
    const line = lines.pop();
    if (line === undefined) lines.push(`${start} ${word}`);
    else if (line.length + word.length > DETAIL_CHARS) lines.push(`${line},`, word);
    else lines.push(`${line}, ${word}`);
  }
  return lines;
}

function shapeOf(node: AnyStateNode): StateShape {
  const effects = node.invoke.map(({ src }) => (typeof src === 'string' ? src : 'an effect'));
  const staying = transitionsOf(node)
    .filter((list) => list.every(({ target }) => !target))
    .flatMap((list) => list.map(({ eventType }) => eventName(eventType) || 'always'));
  return {
    path: node.path.join('.'),
    name: node.key,
    kind: node.type,
    initial: node.type === 'compound' ? node.initial.target[0]?.path.join('.') : undefined,
    details: [...wrapped('runs', effects), ...wrapped('takes', staying)],
    children: Object.values(node.states).map(shapeOf),
  };
}

function arrowsFrom(node: AnyStateNode): ArrowShape[] {
  const labels = new Map<string, string[]>();
  for (const [index, transition] of transitionsOf(node).flatMap((list) => [...list.entries()])) {
    for (const { path } of transition.target ?? []) {
      const target = path.join('.');
      labels.set(target, [...new Set([...(labels.get(target) ?? []), labelOf(transition, index)])].filter(Boolean));
    }
  }
  const own = [...labels].map(([target, words]) => ({ source: node.path.join('.'), target, labels: words }));
  return [...own, ...Object.values(node.states).flatMap(arrowsFrom)];
}

export function describeCharts(file: string, source: string, exported: Record<string, unknown>): ChartShape[] {
  return Object.entries(exported).flatMap(([name, value]) => {
    if (!(value instanceof StateMachine)) return [];
    const { id, root } = value as AnyStateMachine;
    const comment = new RegExp(String.raw`/\*\*((?:(?!\*/)[^])*)\*/\s*export const ${name}\b`).exec(source)?.[1] ?? '';
    const about = comment.replaceAll(/\s*\n\s*\*?\s*/g, ' ').trim();
    return { id, file, about, root: shapeOf(root), arrows: arrowsFrom(root) };
  });
}
