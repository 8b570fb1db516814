// Production charts together. The wiring stands in for the actors' effects, and every order of its moves is explored.
import { describeEvent, stepChart } from './single.js';

/**
 * @typedef {object} Composition
 * @property {Record<string, object>} charts A part is named after its chart: `run`, or `consultation a` for one of several.
 * @property {object} facts What lies outside the charts. Replace a value; never change it in place.
 * @property {(system: System) => void} begin
 * @property {(system: System) => Record<string, false | ((system: System) => void)>} moves What may happen now, by name.
 * @property {Record<string, (system: System, input: unknown, owner: string) => void>} onStart By `chart.effect`.
 * @property {Record<string, (system: System, owner: string) => void>} onAbort Likewise, for one that is cut short.
 * @property {Record<string, (system: System) => boolean>} properties
 * @property {Record<string, (model: object) => object>} faults
 * @property {(system: System) => boolean} isSettled
 */

/** One chart in one state. A step from it is computed once, however many states of the whole contain it. */
function localStates() {
  const known = new Map();
  const starts = new Map();
  function intern(name, now) {
    const running = Object.entries(now.children).flatMap(([id, child]) =>
      child ? { id, effect: child.src, input: child.getSnapshot().input } : [],
    );
    const key = JSON.stringify([name, now.value, now.context, now.status, running]);
    if (!known.has(key)) known.set(key, { id: known.size, now, running, steps: new Map() });
    return known.get(key);
  }
  return (name, chart, from, event, scope) => {
    const [steps, key] = [from?.steps ?? starts, JSON.stringify([name, event])];
    if (!steps.has(key)) {
      const { now, children } = stepChart(chart, from?.now, event, scope);
      const to = intern(name, now);
      const started = to.running.filter(({ id }) => children.includes(now.children[id]));
      const hasGone = ({ id }) => !now.children[id] || started.some((one) => one.id === id);
      const aborted = (from?.running ?? []).filter((one) => hasGone(one) && !event.type.endsWith(`.actor.${one.id}`));
      steps.set(key, { to, started, aborted });
    }
    return steps.get(key);
  };
}

class System {
  /** The effects that this step started, as `part.effect`. */
  started = [];
  #model;
  #step;

  constructor(model, previous, event, step) {
    this.#model = model;
    this.#step = step;
    this.previous = previous;
    this.event = event;
    this.parts = { ...previous?.parts };
    this.facts = { ...(previous ?? model).facts };
  }

  /** The snapshot of a part, if there is such a part now. */
  at(part) {
    return this.parts[part]?.now;
  }

  running(part, effect) {
    return this.parts[part]?.running.find((one) => one.effect === effect);
  }

  start(part, input) {
    this.drop(part);
    this.#take(part, { type: 'start', input });
  }

  drop(part) {
    delete this.parts[part];
  }

  send(part, type, payload) {
    if (this.at(part)?.status === 'active') this.#take(part, { type, ...payload });
  }

  resolve(part, effect, output) {
    this.send(part, `xstate.done.actor.${this.running(part, effect).id}`, { output });
  }

  reject(part, effect, error = 'an error') {
    this.send(part, `xstate.error.actor.${this.running(part, effect).id}`, { error });
  }

  /** Moves that end an effect in each of these ways, while it runs. */
  endings(part, effect, outputs, then) {
    if (!this.running(part, effect)) return {};
    const moveFor = (output) => (system) => {
      then?.(system, output);
      system.resolve(part, effect, output);
    };
    return Object.fromEntries(
      outputs.map((output) => [`${part}: ${describeEvent({ resolved: effect, output })}`, moveFor(output)]),
    );
  }

  /** A move for each timer of the part that is set. */
  timers(part, then) {
    const set = this.at(part)?.status === 'active' ? this.at(part)._nodes.flatMap(({ after }) => after) : [];
    const moveFor = (type) => (system) => {
      then?.(system);
      system.send(part, type);
    };
    return Object.fromEntries(set.map(({ eventType, delay }) => [`${part}: ${delay} elapses`, moveFor(eventType)]));
  }

  #take(part, event) {
    const [name, owner] = part.split(' ');
    const { charts, onStart, onAbort } = this.#model;
    const { to, started, aborted } = this.#step(name, charts[name], this.parts[part], event);
    this.parts[part] = to;
    this.hasCrashed ||= to.now.status === 'error';
    for (const { effect } of aborted) onAbort[`${name}.${effect}`]?.(this, owner);
    for (const { effect, input } of started) {
      this.started.push(`${part}.${effect}`);
      onStart[`${name}.${effect}`]?.(this, input, owner);
    }
  }
}

function describe({ event, parts, previous }) {
  const moved = Object.entries(parts).filter(([part, { now }]) => now.value !== previous?.at(part)?.value);
  const values = moved.map(([part, { now }]) => `${part} ${JSON.stringify(now.value)}`);
  return [event.type, values.join(', ')].filter(Boolean).join(' -> ');
}

/** @returns {import('./explore.js').Space} */
function space(model) {
  const localStep = localStates();
  return {
    starts: [{ type: 'start', move: model.begin }],
    events: (system) => Object.entries(model.moves(system)).flatMap(([type, move]) => (move ? { type, move } : [])),
    take(previous, event, scope) {
      const system = new System(model, previous, event, (...step) => localStep(...step, scope));
      event.move(system);
      const parts = Object.entries(system.parts).map(([part, { id }]) => `${part} ${id}`);
      system.key = parts.sort().join() + JSON.stringify(system.facts);
      return system;
    },
    describe,
    isSettled: model.isSettled,
    // A composition narrows what its charts may meet. Each is held to this alone.
    unreached: () => [],
  };
}

/** @param {Composition} composition */
export const compose = (composition) => ({ ...composition, space });
