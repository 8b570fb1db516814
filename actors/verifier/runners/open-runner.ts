import { drivenRunner } from './driven.ts';
import { nodeTestRunner } from './node-test.ts';
import { findPackage } from './outcomes.ts';
import type { Runner, RunnerContext } from './runner.ts';
import { eachFileRunner, wholeRunner } from './whole.ts';

export function openRunner(context: RunnerContext): Runner {
  const spec = context.gate.runner;
  switch (spec.kind) {
    case 'node-test':
      return nodeTestRunner(context, spec);
    case 'vitest':
      return drivenRunner(context, {
        name: 'vitest',
        runnerFolder: findPackage('vitest', context.cwd),
        script: 'vitest-driver.js',
        nodeArgs: [],
        args: spec.args,
        rerun: ['npx', 'vitest', 'run'],
      });
    case 'jest':
      return drivenRunner(context, {
        name: 'jest',
        runnerFolder: findPackage('jest', context.cwd),
        script: 'jest-driver.js',
        nodeArgs: spec.nodeArgs,
        args: spec.args,
        rerun: spec.nodeArgs.length > 0 ? ['node', ...spec.nodeArgs, 'node_modules/jest/bin/jest.js'] : ['npx', 'jest'],
      });
    case 'each-file':
      return eachFileRunner(context, spec);
    case 'program':
    case 'steps':
    case 'shell':
      return wholeRunner(context);
  }
}
