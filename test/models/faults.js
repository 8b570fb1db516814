// Ways to break a model's chart. A checker that finds nothing is worth only as much as its power to find these.
import { createMachine } from 'xstate';

/** A broken chart may loop on its eventless transitions. */
const options = { maxIterations: 100 };

function replaced(part, [key, ...rest], value) {
  const copy = Array.isArray(part) ? [...part] : { ...part };
  if (rest.length > 0) copy[key] = replaced(part[key], rest, value);
  else if (value !== undefined) copy[key] = value;
  else if (Array.isArray(copy)) copy.splice(key, 1);
  else delete copy[key];
  return copy;
}

/** Replaces what the chart's configuration holds at `path`. Without a value, it is removed. */
export const rewire = (path, value) => (model) => {
  const { config, implementations } = model.chart;
  return { ...model, chart: createMachine({ ...replaced(config, path.split('.'), value), options }, implementations) };
};

/** Replaces named guards or actions. */
export const provide = (parts) => (model) => {
  const { chart } = rewire('options', options)(model);
  return { ...model, chart: chart.provide(parts) };
};

export const together =
  (...faults) =>
  (model) =>
    faults.reduce((broken, fault) => fault(broken), model);

/** Breaks one chart of a composition. */
export const inChart = (name, fault) => (model) => ({
  ...model,
  charts: { ...model.charts, [name]: fault({ chart: model.charts[name] }).chart },
});
