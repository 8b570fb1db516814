import { LRUCache } from 'lru-cache';
import type { InspectionEvent, Observer } from 'xstate';
import type { PlainInspection } from '../../actors/shared/inspection.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { notify } from '../notify.ts';

/** What XState's `createActor` takes as `inspect`. */
export type Inspector = Observer<InspectionEvent> | ((event: InspectionEvent) => void);

/** Stands for an actor that may be in another thread. It has what inspectors read, and takes no events. */
class StandIn {
  readonly sessionId: string;
  readonly id: string;
  readonly logic: { config: unknown };
  readonly _parent: StandIn | undefined;
  snapshot: unknown = { status: 'active' };

  constructor({ sessionId, id, config }: PlainInspection['actor'], parent: StandIn | undefined) {
    this.sessionId = sessionId;
    this.id = id;
    this.logic = { config };
    this._parent = parent;
  }

  getSnapshot(): unknown {
    return this.snapshot;
  }

  send(): void {}
}

export function hostInspector(inspector: Inspector): (inspection: PlainInspection) => void {
  const listener = typeof inspector === 'function' ? inspector : inspector.next?.bind(inspector);
  const actors = new LRUCache<string, StandIn>({ max: LIMITS.inspectedActors });
  return ({ actor, sourceId = '', fields }) => {
    const actorRef = actors.get(actor.sessionId) ?? new StandIn(actor, actors.get(actor.parentId ?? ''));
    actors.set(actor.sessionId, actorRef);
    if (fields.type === '@xstate.snapshot') actorRef.snapshot = fields.snapshot;
    const source = fields.type === '@xstate.event' && { sourceRef: actors.get(sourceId) };
    const event = { ...fields, ...source, actorRef } as unknown as InspectionEvent;
    notify(listener, event);
  };
}
