import { createHash } from 'node:crypto';
import path from 'node:path';
import { git, gitBytes, splitNul } from '../shared/git.ts';
import { statOf } from '../shared/paths.ts';

export interface Blob {
  id: string;
  isLink: boolean;
  /** Absolute path of a folder of the repository, or submodule, that holds it. */
  repository: string;
}

export interface TreeListing {
  /** By POSIX path from the folder that was listed. */
  blobs: Map<string, Blob>;
  /** The commit of each submodule that is checked out, outermost first. */
  submodules: Map<string, string>;
}

/** The part of a tree that lies in `folder`. */
export async function listTree(folder: string, tree: string): Promise<TreeListing> {
  const listing: TreeListing = { blobs: new Map(), submodules: new Map() };
  for (const line of splitNul(await git(folder, ['ls-tree', '-r', '-z', tree]))) {
    const tab = line.indexOf('\t');
    const [mode, type, id = ''] = line.slice(0, tab).split(' ');
    const name = line.slice(tab + 1);
    if (type === 'blob') listing.blobs.set(name, { id, isLink: mode === '120000', repository: folder });
    else if (statOf(path.join(folder, name, '.git'))) {
      const inner = await listTree(path.join(folder, name), id);
      listing.submodules.set(name, id);
      for (const [file, blob] of inner.blobs) listing.blobs.set(`${name}/${file}`, blob);
      for (const [nested, commit] of inner.submodules) listing.submodules.set(`${name}/${nested}`, commit);
    }
  }
  return listing;
}

/** The files that a sparse checkout leaves out. Nobody has deleted them. */
export async function outsideSparseCheckout(folder: string): Promise<Set<string>> {
  const setting = await git(folder, ['config', '--bool', 'core.sparseCheckout'], { alsoAccept: 1 });
  const lines = setting.trim() === 'true' ? splitNul(await git(folder, ['ls-files', '-z', '-t'])) : [];
  return new Set(lines.filter((line) => line.startsWith('S ')).map((line) => line.slice(2)));
}

/** The content of each, by id. */
export async function readBlobs(blobs: Blob[]): Promise<Map<string, Buffer>> {
  const contents = new Map<string, Buffer>();
  for (const repository of new Set(blobs.map((blob) => blob.repository))) {
    const ids = blobs.filter((blob) => blob.repository === repository).map(({ id }) => id);
    const output = await gitBytes(repository, ['cat-file', '--batch'], { input: `${ids.join('\n')}\n` });
    let offset = 0;
    for (const id of ids) {
      const start = output.indexOf('\n', offset) + 1;
      const size = Number(output.toString('latin1', offset, start).split(' ')[2]);
      if (Number.isNaN(size)) throw new Error(`git cannot read the object ${id} of the baseline. Run git fsck.`);
      contents.set(id, output.subarray(start, start + size));
      offset = start + size + 1;
    }
  }
  return contents;
}

/** Whether git would store these bytes as that blob, in a checkout with either line ending. */
export function isBlob(bytes: Buffer, id: string): boolean {
  const matches = (content: Buffer): boolean =>
    createHash(id.length === 40 ? 'sha1' : 'sha256')
      .update(`blob ${content.length}\0`)
      .update(content)
      .digest('hex') === id;
  if (matches(bytes)) return true;
  return bytes.includes('\r\n') && matches(Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1'));
}
