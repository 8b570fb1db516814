import fs from 'node:fs';
import path from 'node:path';
import { createSupervisor } from '../../dist/index.js';
import { withSample } from './sample.js';

async function open(sample, folder = '.') {
  const supervisor = await createSupervisor({ root: sample.path(folder), env: sample.env });
  const search = (query) => supervisor.search({ query });
  const inRun = async (task, use) => {
    const run = await supervisor.startRun({ task, env: sample.env });
    return await use(run).finally(() => run.close());
  };
  return {
    supervisor,
    search,
    best: async (query) => (await search(query)).files[0].path,
    /** In a repository of under twenty files, a search returns them all. */
    listed: async () => (await search('anything')).files.map((file) => file.path).sort((a, b) => (a < b ? -1 : 1)),
    grounded: (task) => inRun(task, async (run) => run.record.grounded.map((file) => file.path)),
    pack: (task) => inRun(task, async (run) => ({ ...(await run.context()), because: run.record.movedUpBecause })),
  };
}

/** A test body that gets these files, uncommitted, and `open`, which gives a supervisor's ways to search them. */
export const withFiles = (files, body, options) =>
  withSample(
    async (sample) => {
      const opened = [];
      sample.write(files);
      try {
        await body(sample, async (folder) => opened[opened.push(await open(sample, folder)) - 1]);
      } finally {
        await Promise.all(opened.map(({ supervisor }) => supervisor.close()));
      }
    },
    undefined,
    options,
  );

/** The absolute paths of the index's files. */
export function segmentsOf(sample) {
  const folder = sample.path('.git/ues/v1/index');
  const names = fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return names.map((name) => path.join(folder, name)).filter((file) => fs.statSync(file).isFile());
}

/** Source that is about nothing, `kilobytes` to a file. */
export function filler(count, kilobytes = 0) {
  const line = (file, row) => `export function step${file}x${row}(input) { return input + ${row}; }\n`;
  const text = (file) => Array.from({ length: 1 + kilobytes * 18 }, (_, row) => line(file, row)).join('');
  return Object.fromEntries(Array.from({ length: count }, (_, file) => [`src/steps/step${file}.js`, text(file)]));
}
