import { readFileSync, readlinkSync } from 'node:fs';
import path from 'node:path';
import { inputKey } from '../../../machines/contracts/inputs.ts';
import type { TreeEntry } from '../../../machines/contracts/team.ts';
import type { Finder } from '../../../machines/policy/redaction/redact.ts';
import { LENGTHS } from '../../../machines/policy/redaction/shapes.ts';
import { holdsPrivateKey } from '../../../machines/policy/secret-files.ts';
import { isPathInTree } from '../../../machines/policy/team/travel.ts';
import { inExchanges } from '../../../machines/policy/team/jobs.ts';
import { TEAM } from '../../../machines/policy/team/limits.ts';
import { sendable } from '../../shared/containment.ts';
import { digest } from '../../shared/digest.ts';
import { git, splitNul } from '../../shared/git.ts';
import { fromRoot, statOf, toPosix } from '../../shared/paths.ts';
import { AT } from '../../shared/team/addresses.ts';
import type { Address } from '../../shared/team/cipher.ts';
import type { Server } from '../../shared/team/server.ts';
import type { Workspace } from '../peers.ts';

export interface TreeSources {
  root: string;
  top: string;
  project: string;
  server: Server;
  workspace: Workspace;
  /** No file that holds one of these is sent. */
  credentials: string[];
  /** Nor is a file that differs from the last commit, if this finds anything in it. */
  findSecrets: Finder;
}

/** A password such as `redis` is a word of much innocent source. */
const asWritten = (secret: string): string => (secret.length < LENGTHS.unexplained ? `:${secret}@` : secret);

/** By path from `top`: whether it is as it was committed. Submodules and nested repositories are entered. */
async function listFiles(top: string, folder: string, signal: AbortSignal): Promise<Map<string, boolean>> {
  const args = ['ls-files', '-z', '-t', '--cached', '--others', '--exclude-standard'];
  const files = new Map<string, boolean>();
  const diff = ['diff', '-z', '--name-only', '--no-renames', '--ignore-submodules', 'HEAD', '--'];
  // Before the first commit there is no HEAD.
  const edited = await git(path.join(top, folder), diff, { signal }).then(
    (names) => new Set(splitNul(names)),
    () => undefined,
  );
  for (const line of splitNul(await git(path.join(top, folder), args, { signal }))) {
    const file = path.posix.join(folder, line.slice(2)).replace(/\/$/, '');
    if (!statOf(path.join(top, file), 'keep')?.isDirectory())
      files.set(file, !line.startsWith('?') && edited?.has(line.slice(2)) === false);
    else if (statOf(path.join(top, file, '.git')))
      for (const inner of await listFiles(top, file, signal)) files.set(...inner);
  }
  return files;
}

async function describe(
  { root, top, workspace }: TreeSources,
  listed: string[],
  signal: AbortSignal,
): Promise<Map<string, TreeEntry>> {
  const tooLarge = `the work tree is too large to send: the limits are ${TEAM.treeFiles} files and ${TEAM.treeBytes} bytes`;
  if (listed.length > TEAM.treeFiles) throw new Error(tooLarge);
  const allowed = await sendable({ root: top, gitTop: top }, listed.filter(isPathInTree), signal);
  const files = allowed.flatMap((one) => ('path' in one ? one.path : []));
  const { digests } = await workspace.observe({
    keys: files.map((file) => inputKey('file', fromRoot(root, path.join(top, file)))),
  });
  const tree = new Map<string, TreeEntry>();
  let bytes = 0;
  for (const [index, file] of files.entries()) {
    const stats = statOf(path.join(top, file), 'keep');
    if (stats?.isSymbolicLink()) {
      const target = readlinkSync(path.join(top, file));
      // It leads into this work tree, and must lead into the worker's.
      const portable = path.isAbsolute(target) ? path.relative(path.dirname(path.join(top, file)), target) : target;
      tree.set(file, { kind: 'link', path: file, target: toPosix(portable) });
    } else if (stats?.isFile() && stats.size < TEAM.recordBytes / 2) {
      tree.set(file, {
        kind: 'file',
        path: file,
        digest: digests[index] ?? '',
        size: stats.size,
        mode: stats.mode & 0o777,
      });
      bytes += stats.size;
    }
  }
  if (bytes > TEAM.treeBytes) throw new Error(tooLarge);
  return tree;
}

/** Puts on the server the files that it lacks, and lists the work tree as it is on disk. A worker needs no commit. */
export async function sendTree(
  sources: TreeSources,
  signal: AbortSignal,
): Promise<{ tree: TreeEntry[]; withheld: string[] }> {
  const { top, project, server, credentials, findSecrets } = sources;
  const isCommitted = await listFiles(top, '.', signal);
  const tree = await describe(sources, [...isCommitted.keys()], signal);
  const files = [...tree.values()].filter((entry) => entry.kind === 'file');
  const isThere = await server.renew(
    files.map((file) => AT.file(project, file.digest)),
    TEAM.filesKeptMs,
  );
  const withheld: string[] = [];
  for (const group of inExchanges(files.filter((_, index) => !isThere[index]))) {
    signal.throwIfAborted();
    const records = group.flatMap((file): [Address, Buffer][] => {
      const content = readFileSync(path.join(top, file.path));
      const text = content.toString();
      const isPrivate = holdsPrivateKey(text) || credentials.some((secret) => text.includes(asWritten(secret)));
      if (isPrivate || (!isCommitted.get(file.path) && findSecrets(text).length > 0)) {
        tree.delete(file.path);
        withheld.push(file.path);
        return [];
      }
      // It may have been edited since it was hashed.
      file.digest = digest(content);
      const address = AT.file(project, file.digest);
      return [[address, server.cipher.sealBytes(address, content)]];
    });
    await server.put(records, TEAM.filesKeptMs);
  }
  return { tree: [...tree.values()], withheld };
}
