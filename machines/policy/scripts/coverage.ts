import { posix } from 'node:path';
import { borpSettings } from './borp.ts';
import { asRecord, foldersUpFrom, type Project, type Scope } from './project.ts';
import { toolOf } from './tools.ts';
import { flagValue, textsOf, withoutFlags, type Word } from './words.ts';

export interface CoverageUse {
  /** The command without coverage. Empty for `c8 report` and its like, which only read an earlier run's data. */
  inner: Word[];
  hasThreshold: boolean;
}

const TAKES_VALUE =
  /^(-[rxnoeis]|--(reporter|exclude|include|extension|reports?-dir|temp-dir(ectory)?|src|config|nycrc-path|require|cwd|cache-dir|lines|branches|functions|statements|resolve|wrapper-length))$/;
const TAKES_NO_VALUE =
  /^(-a|--(no-[\w-]+|100|all|check-coverage|per-file|clean|silent|cache|skip-(full|empty)|source-map|instrument|eager|allowExternal|allow-external|omit-relative|merge-async|experimental-monocart|exclude-(after-remap|node-modules)|produce-source-map|show-process-tree))$/;
const SETTINGS_FILES = ['.c8rc', '.c8rc.json', '.nycrc', '.nycrc.json', '.nycrc.yml', '.nycrc.yaml'];
const SETTINGS_PROGRAMS = ['nyc.config.js', 'nyc.config.cjs', 'nyc.config.mjs'];

/** The project's own coverage erases our recording, so it is taken off. Undefined where there is none to take. */
export function splitCoverage(words: Word[], scope: Scope, project: Project): CoverageUse | undefined {
  const { tool, index } = toolOf(words);
  const texts = textsOf(words);
  if (tool === 'c8' || tool === 'nyc') return splitWrapper(tool, words.slice(index + 1), scope, project);
  if (/^(node|tsx)$/.test(tool) && texts.includes('--experimental-test-coverage')) {
    return {
      inner: withoutFlags(words, /^--experimental-test-coverage$/, /^--test-coverage-\w+$/),
      hasThreshold: texts.some((text) => /^--test-coverage-(lines|branches|functions)/.test(text)),
    };
  }
  if (tool !== 'borp') return undefined;
  const configured = borpSettings(scope, project).coverage;
  const inner = withoutFlags(
    words,
    /^(-C|--coverage|--check-coverage)$/,
    /^(-X|--(coverage-exclude|lines|branches|functions|statements))$/,
  );
  if (inner.length === words.length && !configured) return undefined;
  return { inner, hasThreshold: texts.includes('--check-coverage') || asRecord(configured)['check-coverage'] === true };
}

function splitWrapper(tool: string, args: Word[], scope: Scope, project: Project): CoverageUse | undefined {
  let at = 0;
  for (; args[at]?.text.startsWith('-'); at++) {
    const flag = args[at]?.text ?? '';
    if (flag === '--' || flag.includes('=')) continue;
    const next = args[at + 1]?.text ?? '';
    if (TAKES_NO_VALUE.test(flag) || (flag === '-s' && tool === 'nyc')) at += /^(true|false)$/.test(next) ? 1 : 0;
    else if (TAKES_VALUE.test(flag) || flag === '-c') at++;
    else return undefined;
  }
  const subcommand = args[at]?.text;
  if (subcommand === undefined || subcommand === 'instrument') return undefined;
  const onlyReads = /^(report|check-coverage|merge)$/.test(subcommand);
  const own = onlyReads ? args : args.slice(0, at);
  const settings = readSettings(tool, flagValue(own, /^(-c|--config|--nycrc-path)$/), scope.cwd, project);

  // nyc can load modules into the tests, which then do not run without it. Settings that we cannot read may do so too.
  const loadsModules = flagValue(own, /^(-i|--require)$/) !== undefined || settings.some((one) => !one || one.require);
  if (tool === 'nyc' && loadsModules && !onlyReads) return undefined;

  const isChecked = (one: Record<string, unknown> | undefined): boolean =>
    !one || Boolean(one['check-coverage'] ?? one.checkCoverage) || Boolean(one['100']);
  const flag = flagValue(own, /^--(check-coverage|checkCoverage|100)$/);
  const isOff = flag === 'false' || textsOf(own).includes('--no-check-coverage');
  const hasThreshold = subcommand === 'check-coverage' || (!isOff && (flag !== undefined || settings.some(isChecked)));
  return { inner: onlyReads ? [] : args.slice(at), hasThreshold };
}

/** Every set of settings that may apply. Undefined stands for one that cannot be read without running code. */
function readSettings(
  tool: string,
  named: string | undefined,
  cwd: string,
  project: Project,
): (Record<string, unknown> | undefined)[] {
  const folders = foldersUpFrom(cwd);
  const names = tool === 'nyc' ? [...SETTINGS_FILES.slice(2), ...SETTINGS_PROGRAMS] : SETTINGS_FILES;
  const candidates = folders.flatMap((dir) => names.map((name) => posix.join(dir, name)));
  const file = named ? posix.join(cwd, named) : candidates.find((path) => project.exists(path));
  const inManifests = folders.map((dir) => project.packageAt(dir)?.manifest[tool] ?? {});
  const inFile = file === undefined ? {} : /\.[cm]?js$/.test(file) ? undefined : project.readData(file);
  return [inFile, ...inManifests].map((one) => (one && !asRecord(one).extends ? asRecord(one) : undefined));
}
