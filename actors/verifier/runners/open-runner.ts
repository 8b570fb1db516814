import { drivenRunner } from './driven.ts';
import type { DriverPlace, DriverSpec } from './driver-session.ts';
import { nodeTestRunner } from './node-test.ts';
import { findPackage } from './outcomes.ts';
import type { Runner, RunnerContext } from './runner.ts';
import { eachFileRunner, wholeRunner } from './whole.ts';

/** Undefined for a gate that has no driver. */
export function driverSpecOf({ gate: { runner }, cwd }: DriverPlace): DriverSpec | undefined {
  if (runner.kind !== 'vitest' && runner.kind !== 'jest') return undefined;
  const { kind: name, args } = runner;
  const nodeArgs = runner.kind === 'jest' ? runner.nodeArgs : [];
  const jest = nodeArgs.length > 0 ? ['node', ...nodeArgs, 'node_modules/jest/bin/jest.js'] : ['npx', 'jest'];
  const rerun = name === 'jest' ? jest : ['npx', 'vitest', 'run'];
  return { name, runnerFolder: findPackage(name, cwd), script: `${name}-driver.js`, nodeArgs, args, rerun };
}

export function openRunner(context: RunnerContext): Runner {
  const { runner } = context.gate;
  const driver = driverSpecOf(context);
  if (driver) return drivenRunner(context, driver);
  if (runner.kind === 'node-test') return nodeTestRunner(context, runner);
  return runner.kind === 'each-file' ? eachFileRunner(context, runner) : wholeRunner(context);
}
