import { randomUUID } from 'node:crypto';
import { rmSync, watch, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { git, splitNul } from '../../actors/shared/git.ts';
import { findNode } from '../../actors/verifier/node-runtime.ts';
import { messageOf } from '../../machines/contracts/fault.ts';
import { whyRecordingIsUntrusted } from '../../machines/policy/platforms.ts';
import { count } from '../../machines/policy/wording.ts';
import manifest from '../../package.json' with { type: 'json' };
import { ok, problem, warning, type Examination, type Finding } from './findings.ts';

const OLDEST_NODE = manifest.engines.node.replace('>=', '');
/** The first with `git grep --no-column`. */
const OLDEST_GIT = '2.19';
const RAISE_WATCHES = 'Raise fs.inotify.max_user_watches and fs.inotify.max_user_instances with sysctl.';

function isOlder(version: string, oldest: string): boolean {
  return version.replace(/^\D+/, '').localeCompare(oldest, 'en', { numeric: true }) < 0;
}

export async function checkNode({ settings, env }: Examination): Promise<Finding[]> {
  const ofChecks = await findNode(settings.root, env).catch((error: unknown) => {
    throw new Error(
      `The node on the PATH does not run (${messageOf(error).split('\n')[0]}). Repair it, or take it off the PATH.`,
    );
  });
  const [version = '', platform = ''] = ofChecks.identity.split(' ');
  const facts = `ues runs on Node ${process.version}, and checks on ${version} (${ofChecks.file}).`;
  if ([process.version, version].some((one) => isOlder(one, OLDEST_NODE)))
    return [problem(`${facts} Install ${OLDEST_NODE} or later.`)];
  const distrust = whyRecordingIsUntrusted({ platform, versions: { node: version.slice(1) } });
  return [distrust ? warning(`${facts} Every test reruns on any change, because ${distrust}.`) : ok(facts)];
}

export async function checkGit({ settings: { root, gitTop }, state, signal }: Examination): Promise<Finding[]> {
  const version = await git(root, ['--version'], { signal }).catch(() => undefined);
  if (version === undefined) return [problem('git was not found, so weakened tests cannot be detected. Install git.')];
  if (isOlder(version, OLDEST_GIT)) return [problem(`${version.trim()} is too old. Install ${OLDEST_GIT} or later.`)];
  if (!gitTop) return state.notes.slice(0, 1).map(state.isOutsideGit ? warning : problem);
  const head = await git(root, ['rev-parse', '--quiet', '--verify', 'HEAD'], { alsoAccept: 1, signal });
  if (head === '')
    return [warning('There is no commit yet, so weakened tests cannot be detected. Commit the project.')];
  return [ok(`${version.trim()}, in ${gitTop}.`)];
}

export function checkState({ state }: Examination): Finding[] {
  if (state.isStandIn) return state.notes.slice(-1).map(problem);
  const probe = path.join(state.path, `probe-${randomUUID()}`);
  try {
    using _probe = { [Symbol.dispose]: () => rmSync(probe, { force: true }) };
    writeFileSync(probe, 'probe');
  } catch (error) {
    return [problem(`${state.path} cannot be written (${messageOf(error)}). Free some space, or correct its rights.`)];
  }
  return [ok(`${state.path} can be written.`)];
}

/** Linux takes one watch for each folder. Without enough, `ues watch` polls. */
export async function checkWatches({ settings: { root, gitTop }, signal }: Examination): Promise<Finding[]> {
  try {
    watch(root).close();
  } catch (error) {
    return [warning(`No file can be watched (${messageOf(error)}), so ues watch would poll. ${RAISE_WATCHES}`)];
  }
  const limit = await readFile('/proc/sys/fs/inotify/max_user_watches', 'utf8').then(Number, () => undefined);
  if (limit === undefined || !gitTop) return [ok('Files can be watched.')];
  const files = splitNul(await git(root, ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { signal }));
  const folders = new Set(files.map((file) => path.posix.dirname(file))).size;
  const facts = `The project has files in ${count(folders, 'folder')}, and all your programs may watch ${limit}.`;
  // An editor watches the same folders.
  return [2 * folders > limit ? warning(`${facts} ues watch may have to poll. ${RAISE_WATCHES}`) : ok(facts)];
}
