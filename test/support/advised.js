// The shop, with an advisor on loopback that records all it gets.
import { SHOP } from '../../bench/eval/shop.ts';
import { createSupervisor } from '../../dist/index.js';
import { ADVICE, startAdvisorServer } from './advisor-server.js';
import { withSample } from './sample.js';

export const UNGROUNDED = 'Totals are sometimes off by a cent';

export const advice = (fields) => ({ ...ADVICE, ...fields });
export const requesting = (...requests) =>
  advice({ evidenceRequests: requests.map(([kind, target]) => ({ kind, target, reason: 'To see it.' })) });
export const headingsOf = (message) => [...message.matchAll(/^## ([A-Z]+)$/gm)].map(([, name]) => name.toLowerCase());

/** `open` gives another supervisor. `sent` lists the newest message of each request that the server got. */
export const withAdvisor = (body, { files = {}, script, mode, settings, env = {}, git } = {}) =>
  withSample(
    async (sample) => {
      const server = await startAdvisorServer(script);
      Object.assign(sample.env, server.env, env, mode && { UES_WEB_REASONING_MODE: mode });
      sample.write({ ...SHOP, ...files });
      if (git !== false) sample.commit();
      const supervisors = [];
      async function open(options) {
        const supervisor = await createSupervisor({ root: sample.root, env: sample.env, settings, ...options });
        supervisors.push(supervisor);
        return {
          supervisor,
          ask: (question, more) => supervisor.advisor.ask({ question, ...more }),
          start: (task, more) => supervisor.startRun({ task, env: sample.env, ...more }),
        };
      }
      const sent = () => server.questions.map(({ body: { messages } }) => messages.at(-1).content);
      try {
        await body({ sample, server, sent, open, ...(await open()) });
      } finally {
        await Promise.all(supervisors.map((supervisor) => supervisor.close()));
        await server.close();
      }
    },
    undefined,
    { git },
  );

/** The worker thread of each actor that gets a message while `work` runs. */
export async function withWorkers(work) {
  const workers = new Map();
  const listener = (worker) => {
    const post = worker.postMessage.bind(worker);
    worker.postMessage = (message) => {
      const to = message.argumentList?.[1]?.value?.to;
      if (to) workers.set(to, worker);
      post(message);
    };
  };
  process.on('worker', listener);
  try {
    await work(workers);
  } finally {
    process.off('worker', listener);
  }
  return workers;
}

/** A step of a script that holds its reply until `release` is called. */
export function heldReply(step) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  return { release, step: (...call) => released.then(() => step(...call)) };
}
