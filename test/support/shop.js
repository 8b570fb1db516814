import fs from 'node:fs';
import path from 'node:path';
import { SHOP } from '../../bench/eval/shop.ts';
import { createSupervisor } from '../../dist/index.js';
import { withSample } from './sample.js';

export const DISCOUNT = 'src/pricing/discount.js';
export const DISCOUNT_TEST = 'test/discount.test.js';

/** A test body that gets the committed shop, with a supervisor that knows only the sample's environment. */
export const withShop = (body, { files = {}, settings, ...options } = {}) =>
  withSample(
    async (sample) => {
      sample.write({ ...SHOP, ...files });
      if (options.git !== false) sample.commit();
      const supervisor = await createSupervisor({ root: sample.root, env: sample.env, settings });
      const start = (task, more) => supervisor.startRun({ task, env: sample.env, ...more });
      const ask = (method) => (task, more) => supervisor[method]({ task, env: sample.env, ...more });
      try {
        await body({ sample, supervisor, start, plan: ask('plan'), context: ask('context') });
      } finally {
        await supervisor.close();
      }
    },
    undefined,
    options,
  );

export const breakDiscount = (sample) => sample.replace(DISCOUNT, '1 - percent', '1 + percent');
export const mendDiscount = (sample) => sample.replace(DISCOUNT, '1 + percent', '1 - 1 * percent');
export const touch = (sample, ...files) =>
  files.forEach((file) => sample.replace(file, 'export', '// Reviewed.\nexport'));

/** Every file under the state folder, from it. */
export function storedFiles(sample) {
  const folder = sample.path('.git/ues/v1');
  return fs
    .readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => fs.statSync(path.join(folder, name)).isFile());
}
