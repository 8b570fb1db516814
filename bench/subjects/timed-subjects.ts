import type { TimedSubject } from './subject.ts';

export const zod: TimedSubject = {
  name: 'zod',
  package: 'zod@4.6.7',
  devDependencies: {
    '@seriousme/openapi-schema-validator': '2.11.0',
    '@standard-schema/spec': '1.1.0',
    '@web-std/file': '3.0.3',
    esbuild: '0.28.2',
    recheck: '4.5.0',
    'ts-morph': '29.1.1',
    vitest: '4.1.12',
  },
  testScript: 'vitest run',
  changedOnlyScript: 'vitest run --changed',
  withWorkers: (script, workers) => `${script} --maxWorkers=${workers}`,
  tests: ['src/**/*.test.ts'],
  sources: ['src/**/*.ts', '!**/tests/**', '!**/benchmarks/**'],
  leftOut: {},
  addedFiles: {
    // Without this condition the tests load the built files, and pass whatever src says.
    'vitest.config.mjs': `const conditions = ['@zod/source'];
export default {
  resolve: { conditions },
  ssr: { resolve: { conditions, externalConditions: conditions } },
  test: { include: ['src/**/*.test.ts'] },
};
`,
  },
  breakingEdit: { path: 'src/v4/core/util.ts', after: 'export function floatSafeRemainder' },
};

const fastifyTests = ['test/*.test.js', 'test/*/*.test.js', 'test/*/*.test.mjs'];

export const fastify: TimedSubject = {
  name: 'fastify',
  package: 'fastify@5.12.10',
  devDependencies: {
    ajv: '8.21.0',
    'ajv-errors': '3.0.0',
    'ajv-formats': '3.0.1',
    'ajv-i18n': '4.2.0',
    'ajv-merge-patch': '5.0.1',
    'fast-json-body': '1.1.0',
    'fastify-plugin': '6.0.1',
    'fluent-json-schema': '6.0.1',
    h2url: '0.2.0',
    'http-errors': '2.0.1',
    joi: '18.3.2',
    JSONStream: '1.3.5',
    'node-forge': '1.7.0',
    proxyquire: '2.1.3',
    split2: '4.2.0',
    typebox: '1.4.9',
    undici: '7.30.5',
    vary: '1.1.2',
    yup: '1.7.1',
    eslint: '9.39.5',
    neostandard: '0.12.2',
    typescript: '6.0.3',
  },
  testScript: `node --test ${fastifyTests.join(' ')}`,
  withWorkers: (script, workers) => script.replace('--test', `--test --test-concurrency=${workers}`),
  tests: fastifyTests,
  sources: ['fastify.js', 'lib/**/*.js'],
  leftOut: {
    'test/listen.1.test.js': 'binds 0.0.0.0',
    'test/internals/server.test.js': 'binds 0.0.0.0',
    'test/custom-http-server.test.js': 'listens with no host, so on every interface',
    'test/scripts/validate-ecosystem-links.test.js': 'addresses api.github.com, held back only by a mock',
  },
  // Its tests fail cleanly. Breaking a reply method can leave a server open, so that the plain command never ends.
  breakingEdit: { path: 'lib/route.js', after: 'function hasRoute' },
};

export const timedSubjects = [zod, fastify];
