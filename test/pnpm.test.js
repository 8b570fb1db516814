import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { RUNNERS } from './support/runners.js';
import { withSample } from './support/sample.js';

const HOISTED = 'node_modules/.pnpm/node_modules';

test(
  "a test finds what pnpm's script in .bin puts on NODE_PATH, and depends on it",
  withSample(async (sample) => {
    sample.remove('node_modules/.bin/jest').write({
      'node_modules/.bin/jest': `#!/bin/sh\nif [ -z "$NODE_PATH" ]; then\n  export NODE_PATH="${sample.path(HOISTED)}"\nfi\n`,
      [`${HOISTED}/unnamed/index.js`]: 'module.exports = 1;',
      'a.test.js': "test('one', () => expect(require('unnamed')).toBe(1));",
    });
    await sample.expect('PASS');
    const { failures } = await sample.write({ [`${HOISTED}/unnamed/index.js`]: 'module.exports = 2;' }).expect('FAIL');
    assert.match(failures[0].rerun, /^npx jest /);
  }, RUNNERS.jest30),
);

test.run();
