import { constants, readFileSync, readlinkSync, rmSync, type Stats } from 'node:fs';
import { copyFile, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { PinnedFile } from '../../machines/contracts/pin.ts';
import { digest, digestFile } from '../shared/digest.ts';
import { statOf } from '../shared/paths.ts';
import { signatureOf } from '../shared/signature.ts';

const AT_ONCE = 8;
const OWNER = 'owner';

/** The copies of one run, under `files/`. A link is kept as git keeps it: a file that holds its target. */
export class PinCopies {
  readonly #top: string;
  readonly #folder: string;

  constructor(top: string, folder: string) {
    this.#top = top;
    this.#folder = folder;
  }

  pathOf(file: PinnedFile): string {
    return path.join(this.#folder, 'files', file.path);
  }

  has(file: PinnedFile): boolean {
    return statOf(this.pathOf(file))?.isFile() ?? false;
  }

  /** Marks the folder as in use, so that a later run can tell if this one was killed. */
  async claim(): Promise<void> {
    await mkdir(this.#folder, { recursive: true });
    await writeFile(path.join(this.#folder, OWNER), String(process.pid));
  }

  /** Never rejects. A file that cannot be read, or that has moved since it was pinned, gets no copy. */
  async save(files: PinnedFile[]): Promise<void> {
    const queue = files.values();
    const work = async (): Promise<void> => {
      for (const file of queue) await this.#save(file).catch(() => undefined);
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
  }

  differs(file: PinnedFile): boolean {
    const stats = this.#statOf(file);
    if (file.kind === 'absent') return stats !== undefined && !stats.isDirectory();
    const hasMoved = !stats || signatureOf(stats) !== file.signature;
    if (!stats || (!hasMoved && !file.isRacy) || !this.has(file)) return hasMoved;
    const original = path.join(this.#top, file.path);
    try {
      const now = stats.isSymbolicLink() ? digest(readlinkSync(original)) : stats.isFile() && digestFile(original);
      return now !== digestFile(this.pathOf(file));
    } catch {
      return true;
    }
  }

  /** Removes all but the copies of `kept`, and the staged ones unless they are kept too. */
  prune(files: PinnedFile[], kept: Set<string>, keepsStaged: boolean): void {
    const unneeded = files.filter((file) => !kept.has(file.path) && this.has(file)).map((file) => this.pathOf(file));
    const others = (keepsStaged ? [OWNER] : [OWNER, 'staged']).map((name) => path.join(this.#folder, name));
    const all = kept.size === 0 && !keepsStaged ? [this.#folder] : [...unneeded, ...others];
    for (const file of all) rmSync(file, { recursive: true, force: true });
  }

  async #save(file: PinnedFile): Promise<void> {
    const [from, to] = [path.join(this.#top, file.path), this.pathOf(file)];
    await mkdir(path.dirname(to), { recursive: true });
    await (file.kind === 'link' ? writeFile(to, readlinkSync(from)) : copyFile(from, to, constants.COPYFILE_FICLONE));
    const stats = this.#statOf(file);
    if (!stats || signatureOf(stats) !== file.signature) await rm(to);
  }

  #statOf(file: PinnedFile): Stats | undefined {
    return statOf(path.join(this.#top, file.path), 'keep');
  }
}

function isOrphan(folder: string): boolean {
  try {
    process.kill(Number(readFileSync(path.join(folder, OWNER), 'utf8')), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

/** The copies whose run was killed. Each is told of once. */
export async function takeOrphans(parent: string): Promise<string[]> {
  const orphans = (await readdir(parent).catch(() => [])).map((name) => path.join(parent, name)).filter(isOrphan);
  await Promise.all(orphans.map((folder) => rm(path.join(folder, OWNER), { force: true })));
  return orphans;
}
