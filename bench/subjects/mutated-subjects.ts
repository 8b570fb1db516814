import type { Subject } from './subject.ts';

// Each mutation costs a full run, so every subject is cut down to files that take a few seconds together.

function nodeTest(tests: string[], ...flags: string[]): Pick<Subject, 'tests' | 'testScript'> {
  return { tests, testScript: ['node --test', ...flags, ...tests].join(' ') };
}

export const findMyWay: Subject = {
  name: 'find-my-way',
  package: 'find-my-way@9.11.0',
  devDependencies: { proxyquire: '2.1.3', rfdc: '1.4.1' },
  ...nodeTest([
    'test/c*.test.js',
    'test/find*.test.js',
    'test/h*.test.js',
    'test/o*.test.js',
    'test/p*.test.js',
    'test/q*.test.js',
    'test/u*.test.js',
  ]),
  sources: ['index.js', 'lib/**/*.js'],
  leftOut: {
    'test/server.test.js': 'listens with no host, so on every interface',
  },
};

const fastJsonStringify: Subject = {
  name: 'fast-json-stringify',
  package: 'fast-json-stringify@8.0.5',
  devDependencies: {},
  ...nodeTest([
    ...['const', 'date', 'debug-mode', 'enum', 'if-then-else', 'oneof', 'ref', 'regex', 'surrogate'].map(
      (name) => `test/${name}.test.js`,
    ),
    'test/json-schema-test-suite/*.test.js',
  ]),
  sources: ['index.js', 'lib/*.js'],
  data: ['test/ref.json', 'test/json-schema-test-suite/*/*.json'],
  leftOut: {},
};

const fastifyView: Subject = {
  name: 'fastify-view',
  package: '@fastify/view@12.0.1',
  devDependencies: {
    dot: '1.1.3',
    handlebars: '4.7.10',
    nunjucks: '3.2.4',
    pug: '3.0.4',
    ejs: '6.0.1',
    fastify: '5.12.10',
    'html-minifier-terser': '7.2.0',
    liquidjs: '10.31.1',
    mustache: '4.2.0',
    squirrelly: '9.1.1',
    twig: '3.0.0',
  },
  // A test that fails never closes its server, which would turn every breaking mutation into a hang.
  ...nodeTest(
    ['ejs-async', 'liquid', 'mustache', 'squirrelly', 'twig'].map((name) => `test/${name}.test.js`),
    '--test-force-exit',
  ),
  sources: ['index.js'],
  data: ['templates/*.{liquid,mustache,squirrelly,twig}', 'templates/ejs-async.ejs', 'templates/index.html'],
  leftOut: {},
};

const reduxToolkitTests = [
  'src/entities/tests/{entity_state,state_selectors,unsorted_state_adapter}.test.ts',
  'src/tests/{combineSlices,createAction,createDraftSafeSelector,matchers}.test.ts',
  'src/dynamicMiddleware/tests/index.test.ts',
  'src/listenerMiddleware/tests/useCases.test.ts',
];

const reduxToolkit: Subject = {
  name: 'redux-toolkit',
  package: '@reduxjs/toolkit@2.2.7',
  devDependencies: { vitest: '4.1.12' },
  testScript: 'vitest run',
  tests: reduxToolkitTests,
  sources: ['src/**/*.ts', '!**/tests/**', '!**/react/**', '!src/query/**'],
  leftOut: { 'src/tsconfig*.json': 'extends a file that the package does not ship' },
  addedFiles: {
    'vitest.config.mjs': `import { fileURLToPath } from 'node:url';
const source = fileURLToPath(new URL('src', import.meta.url));
export default {
  resolve: { alias: { '@reduxjs/toolkit': source + '/index.ts', '@internal': source } },
  test: { globals: true, include: ${JSON.stringify(reduxToolkitTests)} },
};
`,
  },
};

const queryCoreTests = [
  'src/tests/{hydration,infiniteQueryBehavior,mutationCache,mutationObserver,notifyManager,queryCache}.test.tsx',
];

export const queryCore: Subject = {
  name: 'query-core',
  package: '@tanstack/query-core@4.36.1',
  devDependencies: {
    '@swc/core': '1.16.32',
    '@swc/jest': '0.2.39',
    '@testing-library/react': '14.3.1',
    jest: '29.7.0',
    'jest-environment-jsdom': '29.7.0',
    react: '18.3.1',
    'react-dom': '18.3.1',
  },
  testScript: 'jest',
  tests: queryCoreTests,
  sources: ['src/*.ts'],
  leftOut: {},
  addedFiles: {
    'jest.config.json': JSON.stringify({
      testEnvironment: 'jsdom',
      testMatch: queryCoreTests.map((glob) => `<rootDir>/${glob}`),
      // The source redeclares inherited methods as fields, only to narrow their types.
      transform: { '\\.tsx?$': ['@swc/jest', { jsc: { transform: { useDefineForClassFields: false } } }] },
      moduleNameMapper: { '^@tanstack/query-core$': '<rootDir>/src/index.ts' },
    }),
  },
};

export const mutatedSubjects = [findMyWay, fastJsonStringify, fastifyView, reduxToolkit, queryCore];
