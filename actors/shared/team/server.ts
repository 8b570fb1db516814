import type { ChainableCommander, Redis } from 'ioredis';
import type * as z from 'zod/mini';
import { messageOf } from '../../../machines/contracts/fault.ts';
import { secretsOfAccess, type Access } from '../../../machines/policy/team/access.ts';
import { TEAM } from '../../../machines/policy/team/limits.ts';
import { unlessAborted } from '../abort.ts';
import { Cipher, type Address } from './cipher.ts';

/** A digest of our own sources, set by the build. */
declare const POLICY_VERSION: string;

interface Patience {
  retryStrategy?: () => null;
}

export const PREFIX = 'ues';

export function loadPeer<Module>(name: string, loading: Promise<Module>): Promise<Module> {
  return loading.catch((error: unknown) => {
    const cause = messageOf(error).split('\n')[0];
    throw new Error(`the package ${name} could not be loaded (${cause}); run "npm install bullmq ioredis" beside ues`);
  });
}

/** What went wrong, in words that are safe to show. */
export function describeTrouble(access: Access, error: unknown): string {
  // A host with two addresses fails with an error for each, and no message.
  const text = messageOf(error instanceof AggregateError ? error.errors[0] : error).replace(/\.$/, '');
  return secretsOfAccess(access).reduce((safe, secret) => safe.replaceAll(secret, '[REDACTED]'), text);
}

/** A team's server, as a store of sealed records. Everything on it expires. */
export class Server implements Disposable {
  readonly cipher: Cipher;
  /** For BullMQ, which opens its own connections and blocks on them. */
  readonly connection: Patience & { url: string };
  readonly redis: Redis;

  private constructor(access: Access, Client: typeof Redis, options: Patience) {
    const common = { connectTimeout: TEAM.answerMs, disconnectTimeout: 0, ...options };
    this.cipher = new Cipher(access.key);
    this.connection = { ...common, url: access.url };
    this.redis = new Client(access.url, { ...common, lazyConnect: true, commandTimeout: TEAM.answerMs });
  }

  /** A verification gives up at the first fault. A worker, once it has been connected, `reconnects`. */
  static async connect(access: Access, signal: AbortSignal, { reconnects = false } = {}): Promise<Server> {
    const { Redis } = (await loadPeer('ioredis', import('ioredis'))).default;
    const server = new Server(access, Redis, reconnects ? {} : { retryStrategy: () => null });
    const { redis } = server;
    const limit = AbortSignal.timeout(TEAM.answerMs);
    try {
      const connected = new Promise((resolve, reject) => {
        limit.addEventListener('abort', () => reject(new Error('it did not answer in time')));
        // The event has the cause. The promise only says that the connection has closed.
        redis.on('error', reject).connect().then(resolve, reject);
      });
      await unlessAborted(connected, signal);
      return server;
    } catch (error) {
      redis.disconnect();
      throw new Error(`the team's server cannot be used: ${describeTrouble(access, error)}`);
    }
  }

  keyOf(address: Address): string {
    return `${PREFIX}:${address[0]}:${this.cipher.nameOf(address)}`;
  }

  /** Only machines whose receipts can count for each other share a queue. */
  queueFor(nodeIdentity: string): string {
    return `jobs-${this.cipher.nameOf(['queue', POLICY_VERSION, nodeIdentity])}`;
  }

  /** One command for each item, a bounded number at a time. Gives their replies. */
  async each<Item, Reply = unknown>(
    items: Item[],
    command: (batch: ChainableCommander, item: Item) => unknown,
    size: number = TEAM.exchangeRecords,
  ): Promise<Reply[]> {
    const replies: Reply[] = [];
    for (let start = 0; start < items.length; start += size) {
      const batch = this.redis.pipeline();
      for (const item of items.slice(start, start + size)) command(batch, item);
      for (const [error, reply] of (await batch.exec()) ?? []) {
        if (error) throw new Error(`the team's server cannot be used: ${error.message}`);
        replies.push(reply as Reply);
      }
    }
    return replies;
  }

  async put(records: [Address, sealed: Buffer][], keptMs: number): Promise<void> {
    await this.each(records, (batch, [address, sealed]) => batch.set(this.keyOf(address), sealed, 'PX', keptMs));
  }

  write(address: Address, value: unknown, keptMs: number): Promise<void> {
    return this.put([[address, this.cipher.seal(address, value)]], keptMs);
  }

  async read<Value>(addresses: Address[], schema: z.ZodMiniType<Value>): Promise<(Value | undefined)[]> {
    const sealed = await this.#get(addresses);
    return addresses.map((address, index) => this.cipher.open(address, sealed[index], schema));
  }

  async readBytes(addresses: Address[]): Promise<(Buffer | undefined)[]> {
    const sealed = await this.#get(addresses);
    return addresses.map((address, index) => this.cipher.openBytes(address, sealed[index]));
  }

  #get(addresses: Address[]): Promise<(Buffer | null)[]> {
    return this.each(addresses, (batch, address) => batch.getBuffer(this.keyOf(address)));
  }

  /** Keeps records for longer. Tells which of them are there. */
  async renew(addresses: Address[], keptMs: number): Promise<boolean[]> {
    const size = TEAM.exchangeRecords * 20;
    const replies = await this.each(addresses, (batch, address) => batch.pexpire(this.keyOf(address), keptMs), size);
    return replies.map((reply) => reply === 1);
  }

  async remove(addresses: Address[]): Promise<void> {
    await this.each(addresses, (batch, address) => batch.del(this.keyOf(address)));
  }

  [Symbol.dispose](): void {
    this.redis.disconnect();
  }
}
