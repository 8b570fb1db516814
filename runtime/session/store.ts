import path from 'node:path';
import { treeOfHead } from '../../actors/shared/head-tree.ts';
import { statOf } from '../../actors/shared/paths.ts';
import { readRecord, writeRecord } from '../../actors/shared/records.ts';
import { SessionRecord } from '../../machines/contracts/session.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { placeOf } from '../resident/place.ts';
import { recordNameOf, type Checkout } from './checkout.ts';
import { orEmptyTree, startOf } from './baseline.ts';
import type { SessionHost } from './host.ts';

/** Undefined also for a record so old that git may have dropped its baseline. */
export function readSession(file: string): SessionRecord | undefined {
  const isFresh = Date.now() - (statOf(file)?.mtimeMs ?? 0) < LIMITS.sessionKeptMs;
  return isFresh ? readRecord(file, SessionRecord) : undefined;
}

/** One session's record. It is read anew for each event, since another process may have answered the last. */
export class SessionStore {
  readonly file: string;
  readonly #host: SessionHost;
  readonly #checkout: Checkout;

  constructor(host: SessionHost, checkout: Checkout, id: string) {
    this.#host = host;
    this.#checkout = checkout;
    this.file = path.join(host.settings.stateFolder, recordNameOf(checkout, id));
  }

  get stored(): SessionRecord | undefined {
    const record = readSession(this.file);
    return record?.root === this.#host.settings.root ? record : undefined;
  }

  /** A session whose prompt was never heard is held against the last commit. */
  async load(): Promise<SessionRecord> {
    const { stored } = this;
    if (stored) return stored;
    const head = this.#checkout.isGit ? await treeOfHead(this.#checkout.top) : null;
    return {
      root: this.#host.settings.root,
      standing: { task: 'none', isCarried: false, blocks: 0 },
      baseline: await orEmptyTree(this.#checkout, head),
      start: { ...(await startOf(this.#checkout)), atMs: 0 },
      mark: { head, files: {} },
      waived: [],
      isDeep: false,
      named: [],
      address: '',
    };
  }

  /** Later hooks find the resident through the record. Never rejects: the gate tells of a record that cannot be stored. */
  async ensure(): Promise<void> {
    if (statOf(this.file)) return;
    await this.load()
      .then((record) => statOf(this.file) ?? this.save(record))
      .catch(() => undefined);
  }

  save(record: SessionRecord): void {
    const { settings, canRemember } = this.#host;
    const address = settings.user.resident ? placeOf(settings).address : '';
    if (!canRemember || !writeRecord(this.file, { ...record, address }))
      throw new Error(`the session cannot be stored in ${this.#checkout.state}, so the gate cannot count its blocks`);
  }
}
