import { threadId } from 'node:worker_threads';
import type { ActorRefLike, AnyActorRef, InspectionEvent } from 'xstate';

/** One of XState's inspection events, fit to cross threads. */
export interface PlainInspection {
  type: 'inspection';
  actor: { sessionId: string; id: string; parentId: string | undefined; config?: unknown };
  sourceId: string | undefined;
  /** The event's other fields. */
  fields: { type: InspectionEvent['type']; rootId: string; snapshot?: { status: string } };
}

/** XState numbers its actors anew in each thread. */
export function sessionOf({ sessionId }: Pick<ActorRefLike, 'sessionId'>): string {
  return `${threadId}:${sessionId}`;
}

/** Without functions and environments. What JSON cannot hold is left out. */
function plain(value: unknown): unknown {
  const replace = (key: string, item: unknown): unknown => {
    if (key === 'env' || key === 'environments') return undefined;
    return item instanceof Error ? { name: item.name, message: item.message } : item;
  };
  try {
    return JSON.parse(JSON.stringify(value, replace));
  } catch {
    return undefined;
  }
}

export function plainInspection(inspection: InspectionEvent): PlainInspection {
  const { type, rootId, actorRef, sourceRef, ...rest } = { sourceRef: undefined, ...inspection };
  const { id, _parent: parent, logic } = actorRef as AnyActorRef & { logic: { id?: string; config?: unknown } };
  const config = type === '@xstate.actor' ? plain(logic.config) : undefined;
  return {
    type: 'inspection',
    actor: { sessionId: sessionOf(actorRef), id: logic.id ?? id, parentId: parent && sessionOf(parent), config },
    sourceId: sourceRef && sessionOf(sourceRef),
    fields: {
      ...Object.fromEntries(Object.entries(rest).map(([name, value]) => [name, plain(value)])),
      type,
      rootId: sessionOf({ sessionId: rootId }),
    },
  };
}
