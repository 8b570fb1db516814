import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import { discoverGates } from '../actors/verifier/discovery/discover-gates.ts';
import { inProject } from './support/folder.js';

test('a failing command never hides behind a plan without problems', () => {
  const joint = fc.constantFrom(' && ', '; ', ' || ', ' | ', '\n');
  const part = fc.constantFrom(
    './bad',
    './good',
    'true',
    'echo x',
    '(./bad)',
    '{ ./bad; ./good; }',
    '(./good)',
    './bad > log',
    'for i in 1 2; do ./bad; done',
  );
  const script = fc
    .tuple(part, fc.array(fc.tuple(joint, part), { maxLength: 3 }))
    .map((parts) => parts.flat(2).join(''));
  inProject({}, (root) => {
    writeFileSync(join(root, 'bad'), '#!/bin/sh\necho BAD >&2; exit 1', { mode: 0o755 });
    writeFileSync(join(root, 'good'), '#!/bin/sh\n', { mode: 0o755 });
    const isSound = (text) => {
      writeFileSync(join(root, 'package.json'), JSON.stringify({ scripts: { test: text } }));
      const { gates, problems } = discoverGates(root, { PATH: '/nowhere' });
      if (problems.length > 0) return true;
      const runs = gates.map(({ command }) => spawnSync('sh', ['-c', command], { cwd: root, encoding: 'utf8' }));
      return runs.some(({ status }) => status !== 0) || runs.every(({ stderr }) => !stderr.includes('BAD'));
    };
    fc.assert(fc.property(script, isSound), { seed: 3, numRuns: 150 });
  });
});

test.run();
