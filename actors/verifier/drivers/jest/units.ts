import path from 'node:path';
import type { DriverMessage } from '../../../../machines/contracts/driver.ts';
import type { GlobQuery } from '../../../../machines/contracts/inputs.ts';
import type { RecordedEvent } from '../../../../machines/contracts/recording.ts';
import { fromRoot, toPosix } from '../../../shared/paths.ts';
import { tempFolder } from '../channel.ts';
import type { Argv, Configs, ProjectConfig, Test } from './api.ts';
import { mayFailLate } from './settings.ts';

type Listed = Extract<DriverMessage, { type: 'listed' }>;

const UNCRAWLED = ['**/node_modules/**', '**/.git/**'];

function queryOf(cwd: string, include: string[]): GlobQuery {
  return { cwd, include, exclude: UNCRAWLED, dot: true };
}

/** Jest matches absolute paths. Undefined where a pattern cannot safely be read from `root` instead. */
function fromFolder(root: string, pattern: string): string | undefined {
  if (pattern.startsWith(`${root}/`)) return pattern.slice(root.length + 1);
  const [first, second = '', ...more] = pattern.split('/');
  const isAboveRoot = more.length > 0 && (!/^[\w.-]+$/.test(second) || root.split('/').includes(second));
  return first === '**' && !isAboveRoot ? pattern : undefined;
}

/** These match at least the project's test files, and the snapshot files that must each have one. */
function globsOf(config: ProjectConfig, isByPath: boolean): GlobQuery[] {
  const { roots, testMatch, testRegex, moduleFileExtensions } = config;
  const wanted = testMatch.filter((pattern) => !pattern.startsWith('!'));
  return roots.map((root) => {
    const patterns = wanted.flatMap((pattern) => fromFolder(toPosix(root), pattern) ?? []);
    const isExact = !isByPath && testRegex.length === 0 && wanted.length > 0 && patterns.length === wanted.length;
    const tests = isExact ? patterns : moduleFileExtensions.map((extension) => `**/*.${extension}`);
    return queryOf(root, [...tests, '**/*.snap']);
  });
}

/** Jest's crawl finds manual mocks and packages by name, wherever they lie. Any import may be one of them. */
export function crawledInputs({ config, hasteFS }: Test['context']): RecordedEvent[] {
  const manifests = hasteFS.getAllFiles().filter((file) => path.basename(file) === 'package.json');
  return [
    ...config.roots.map((root): RecordedEvent => ['glob', queryOf(root, ['**/__mocks__/**', '**/package.json'])]),
    ...manifests.map((file): RecordedEvent => ['manifest', file]),
  ];
}

/** A file in two projects is two units. A project's own id holds the root, so an unnamed one goes by its place. */
export function unitIdOf({ path: file, context }: Test, configs: ProjectConfig[]): string {
  const name = fromRoot(process.cwd(), file);
  if (configs.length === 1) return name;
  const label = context.config.displayName?.name;
  const isUnique = configs.filter(({ displayName }) => displayName?.name === label).length === 1;
  const place = configs.findIndex(({ id }) => id === context.config.id) + 1;
  return `${name} [${label && isUnique ? label : `project ${place}`}]`;
}

function coverageFollowUps({ globalConfig }: Configs, argv: Argv): Listed['followUps'] {
  if (!globalConfig.collectCoverage || Object.keys(globalConfig.coverageThreshold ?? {}).length === 0) return [];
  // Reporters on the command line add up, so those of the script are sent elsewhere.
  const isRedirected = argv.coverageReporters !== undefined && argv.coverageDirectory === undefined;
  const elsewhere = isRedirected ? [`--coverageDirectory=${path.join(tempFolder(), 'ues-jest-coverage')}`] : [];
  const args = ['--ci', '--watchman=false', '--reporters=default', '--coverageReporters=text-summary', ...elsewhere];
  return [{ kind: 'coverage', args }];
}

/** `args` are the script's own. A command that reruns one file keeps their options, but not their filters. */
export function listingOf(given: Configs, tests: Test[], argv: Argv, args: string[]): Listed {
  const { globalConfig, configs } = given;
  const flags = args.filter((word) => !argv._.map(String).includes(word) && word !== '--coverage');
  const coverageOff = globalConfig.collectCoverage ? ['--coverage=false'] : [];
  return {
    type: 'listed',
    units: tests.map((test) => ({
      id: unitIdOf(test, configs),
      files: [test.path],
      args: [...flags, ...coverageOff, '--runTestsByPath', fromRoot(process.cwd(), test.path)],
    })),
    globs: configs.flatMap((config) => globsOf(config, globalConfig.runTestsByPath)),
    followUps: coverageFollowUps(given, argv),
    maxWorkers: globalConfig.maxWorkers,
    hasTeardown: mayFailLate(given),
  };
}
