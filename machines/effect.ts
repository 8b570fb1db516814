import { fromCallback, fromPromise, type CallbackActorLogic, type EventObject, type PromiseActorLogic } from 'xstate';

/** Declares an effect of a chart. The actor that runs the chart provides it. */
export function effect<Output = void, Input = unknown>(): PromiseActorLogic<Output, Input> {
  return fromPromise(() => Promise.reject(new Error('The chart was started without this effect.')));
}

/** Declares an effect that lasts as long as its state and sends events back. */
export function listener<Input = unknown>(): CallbackActorLogic<EventObject, Input> {
  return fromCallback(() => {
    throw new Error('The chart was started without this listener.');
  });
}
