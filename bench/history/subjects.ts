import { queryCore } from '../subjects/mutated-subjects.ts';
import type { TimedSubject } from '../subjects/subject.ts';
import { fastify, zod } from '../subjects/timed-subjects.ts';

/** A command that a user would run in place of `ues verify`. */
export interface Peer {
  script: string;
  /** It runs every test whatever the edit, so a few steps stand for all. */
  ignoresEdits?: boolean;
}

export interface HistorySubject extends TimedSubject {
  /** Globs of the files that each step replaces. Dependencies and configuration stay as installed. */
  replayed: string[];
  /** The versions that count, of which the newest up to `package` are replayed. Without it, seeded edits are. */
  series?: RegExp;
  nodeMajor?: number;
  peers(workers: number): Peer[];
  /** The runner's watch mode, where that keeps anything warm. */
  watcher?: 'vitest' | 'jest';
}

export const zodCanaries: HistorySubject = {
  ...zod,
  package: 'zod@4.5.0-canary.20260828T171753',
  series: /^4\.5\.0-canary\./,
  replayed: ['src/**'],
  devDependencies: { ...zod.devDependencies, vite: '8.4.6', vitest: '5.1.2' },
  nodeMajor: 24,
  peers: (workers) =>
    ['--sinceLastRun', '--changed'].map((flag) => ({ script: `vitest run ${flag} --maxWorkers=${workers}` })),
  watcher: 'vitest',
};

const fastifyReleases: HistorySubject = {
  ...fastify,
  series: /^5\.\d+\.\d+$/,
  replayed: ['**', '!package.json', '!package-lock.json', '!tsconfig.json'],
  leftOut: { ...fastify.leftOut, 'test/build/version.test.js': 'compares with package.json, which is not replayed' },
  peers: (workers) => [{ script: fastify.withWorkers(fastify.testScript, workers), ignoresEdits: true }],
};

const CHECKS = 'eslint && tsc';
const CACHED_CHECKS =
  'eslint --cache --cache-location node_modules/.cache/eslint && tsc --incremental --tsBuildInfoFile node_modules/.cache/tsc';

const fastifyWithChecks: HistorySubject = {
  ...fastifyReleases,
  name: 'fastify-checks',
  devDependencies: { ...fastify.devDependencies, '@types/node': '20.19.43' },
  testScript: `${CHECKS} && ${fastify.testScript}`,
  addedFiles: {
    'tsconfig.json': JSON.stringify({
      compilerOptions: { strict: true, noEmit: true, module: 'nodenext', types: ['node'] },
      files: ['fastify.d.ts'],
    }),
  },
  peers: (workers) => [{ script: `${CACHED_CHECKS} && ${fastify.withWorkers(fastify.testScript, workers)}` }],
};

const queryCoreTests = 'src/tests/*.test.tsx';
const jestConfig = JSON.parse(queryCore.addedFiles?.['jest.config.json'] ?? '{}') as object;

const queryCoreEdits: HistorySubject = {
  ...queryCore,
  devDependencies: { ...queryCore.devDependencies, '@testing-library/jest-dom': '5.17.0' },
  tests: [queryCoreTests],
  leftOut: { 'src/tests/{focus,online}Manager.test.tsx': 'redefines an export, which swc does not allow' },
  replayed: ['src/**'],
  addedFiles: {
    'jest.config.json': JSON.stringify({ ...jestConfig, clearMocks: true, testMatch: [`<rootDir>/${queryCoreTests}`] }),
  },
  withWorkers: (script, workers) => `${script} --maxWorkers=${workers}`,
  breakingEdit: { path: 'src/hydration.ts', after: 'export function hydrate' },
  peers: (workers) => [{ script: 'jest --onlyChanged' }, { script: `jest --onlyChanged --maxWorkers=${workers}` }],
  watcher: 'jest',
};

export const historySubjects = [zodCanaries, fastifyReleases, fastifyWithChecks, queryCoreEdits];
