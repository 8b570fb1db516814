import path from 'node:path';
import type { Catalog } from '../../../machines/policy/search/catalog.ts';
import { historyOf, indexCommits, type Commit, type History } from '../../../machines/policy/search/history.ts';
import { SEARCH_LIMITS } from '../../../machines/policy/search/limits.ts';
import type { Part } from '../../../machines/policy/search/segment.ts';
import type { Settings } from '../../shared/actor.ts';
import { digest } from '../../shared/digest.ts';
import { git } from '../../shared/git.ts';
import { IndexStore } from './index-store.ts';
import { Witnesses } from './witnesses.ts';

/** A partial clone must not fetch what it lacks. */
const OFFLINE = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: '' };
const DESCRIBE = ['diff-tree', '--stdin', '--always', '-r', '-z', '--name-only', '--relative', '--format=%x00%H %B'];

function parseCommits(output: string): Commit[] {
  return output
    .slice(1)
    .split('\0\0')
    .map((record) => {
      const [header = '', ...paths] = record.replace('\0\n', '\0').split('\0');
      const gap = header.indexOf(' ');
      return { hash: header.slice(0, gap), message: header.slice(gap + 1), paths: paths.filter(Boolean) };
    });
}

/** The latest of HEAD's ancestors, and no other commit. Each is read once. */
export class CommitLog {
  readonly #settings: Settings;
  readonly #store: IndexStore;
  #witnesses: Witnesses | undefined;
  #indexed: { parts: Part[]; commits: number } = { parts: [], commits: 0 };
  #last: { catalog: Catalog; history: History | undefined } | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#store = new IndexStore(path.join(settings.stateFolder, 'index', digest(settings.root), 'commits'));
  }

  /** Undefined where there is too little history, or git cannot give it in time. Ranking then does without. */
  async read(catalog: Catalog, signal: AbortSignal): Promise<History | undefined> {
    if (this.#settings.gitTop === undefined) return undefined;
    if (!this.#witnesses?.hold()) {
      const witnesses = new Witnesses();
      this.#indexed = await this.#index(witnesses, signal).catch(() => ({ parts: [], commits: 0 }));
      signal.throwIfAborted();
      this.#witnesses = witnesses;
      this.#last = undefined;
    }
    if (this.#last?.catalog !== catalog) {
      this.#last = { catalog, history: historyOf(catalog, this.#indexed.parts, this.#indexed.commits) };
    }
    return this.#last.history;
  }

  async #index(witnesses: Witnesses, signal: AbortSignal): Promise<{ parts: Part[]; commits: number }> {
    const { root } = this.#settings;
    const { least, most } = SEARCH_LIMITS.commits;
    const ask = (args: string[], input?: string): Promise<string> =>
      git(root, args, {
        input,
        env: OFFLINE,
        signal: AbortSignal.any([signal, AbortSignal.timeout(SEARCH_LIMITS.historyMs)]),
      });
    const lines = async (...args: string[]): Promise<string[]> => (await ask(args)).split('\n').filter(Boolean);
    const [heads, hashes] = await Promise.all([
      lines('rev-parse', '--git-path', 'HEAD', '--git-path', 'logs/HEAD', '--git-path', 'index'),
      lines('rev-list', '--no-merges', `--max-count=${most}`, '--ignore-missing', 'HEAD', '--'),
    ]);
    for (const file of heads) witnesses.add(path.resolve(root, file));
    if (hashes.length < least) return { parts: [], commits: 0 };

    const places = new Map(hashes.map((hash, place) => [hash, place]));
    const locate = (hash: string): number | undefined => places.get(hash);
    this.#store.load();
    const { isFilled } = this.#store.match(hashes.length, locate);
    const unread = hashes.filter((_, place) => !isFilled[place]);
    if (unread.length > 0) this.#store.add(indexCommits(parseCommits(await ask(DESCRIBE, `${unread.join('\n')}\n`))));
    return { parts: this.#store.settle(hashes.length, locate), commits: hashes.length };
  }
}
