import { mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import type { Pin } from '../../machines/contracts/pin.ts';
import { isSecretFile } from '../../machines/policy/secret-files.ts';
import { git } from '../shared/git.ts';
import { toPosix } from '../shared/paths.ts';
import type { PinCopies } from './pin-copies.ts';

const MODES = { file: '100644', executable: '100755', link: '120000' };

const quoted = (file: string): string => `"${toPosix(file).replaceAll(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`;

/** The id of a git tree that holds the pin, less its secret files. Null where there is nothing to compare with. */
export async function treeOfPin(top: string, { folder, head, files }: Pin, copies: PinCopies): Promise<string | null> {
  const own = files.filter(
    (file) => !file.isInSubmodule && !isSecretFile(file.path) && (file.kind === 'absent' || copies.has(file)),
  );
  if (own.length === 0) return head;
  const present = own.flatMap((file) => (file.kind === 'absent' ? [] : [{ file, mode: MODES[file.kind] }]));
  const input = present.map(({ file }) => quoted(copies.pathOf(file))).join('');
  const ids = (await git(top, ['hash-object', '-w', '--no-filters', '--stdin-paths'], { input })).split('\n');
  const none = '0'.repeat((head ?? ids[0] ?? '').length);
  const entries = [
    ...own.map((file) => `0 ${none}\t${file.path}\0`),
    ...present.map(({ file, mode }, index) => `${mode} ${ids[index]}\t${file.path}\0`),
  ];
  const index = path.join(folder, 'index');
  mkdirSync(folder, { recursive: true });
  using _index = { [Symbol.dispose]: () => rmSync(index, { force: true }) };
  const withIndex = (args: string[], lines?: string): Promise<string> =>
    git(top, args, { env: { GIT_INDEX_FILE: index }, input: lines });
  await withIndex(['read-tree', head ?? '--empty']);
  await withIndex(['update-index', '-z', '--index-info'], entries.join(''));
  return (await withIndex(['write-tree'])).trim();
}
