// Every chart in machines/ with its model, and every composition. There is no list to keep.
import fs from 'node:fs';
import { StateMachine } from 'xstate';

const MACHINES = new URL('../../machines/', import.meta.url);
const HERE = new URL('.', import.meta.url);

const namesIn = (folder, ending) =>
  fs.readdirSync(folder).flatMap((file) => (file.endsWith(ending) ? file.slice(0, -ending.length) : []));

async function modelIn(file) {
  const url = new URL(file, HERE);
  return fs.existsSync(url) ? (await import(url.href)).model : undefined;
}

/** `model` is undefined for a chart that has none. */
export async function allModels() {
  const entries = [];
  for (const name of namesIn(MACHINES, '.ts')) {
    const exported = Object.values(await import(new URL(`${name}.ts`, MACHINES).href));
    const model = await modelIn(`${name}.model.js`);
    for (const chart of exported.filter((value) => value instanceof StateMachine)) {
      entries.push({ name, model: model?.chart === chart ? model : undefined });
    }
  }
  for (const name of namesIn(HERE, '.composed.js')) entries.push({ name, model: await modelIn(`${name}.composed.js`) });
  return entries;
}
