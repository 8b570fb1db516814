import { Maker, Parcel, TravellingInputs, type Bundle } from '../../../machines/contracts/team.ts';
import { TEAM } from '../../../machines/policy/team/limits.ts';
import { AT } from '../../shared/team/addresses.ts';
import type { Address } from '../../shared/team/cipher.ts';
import type { Server } from '../../shared/team/server.ts';
import { setsOf } from './bundles.ts';

/** A project's published receipts: for each unit of each gate, the latest few. */
export class Shelf {
  readonly #server: Server;
  readonly #project: string;

  constructor(server: Server, project: string) {
    this.#server = server;
    this.#project = project;
  }

  async publish({ gate, parcels, sets }: Bundle, maker: Maker, signal: AbortSignal): Promise<void> {
    const server = this.#server;
    // Sets go first, so that nobody finds a receipt without its own. They are always written: one may be damaged.
    const records = Object.entries(sets).map(([id, inputs]): [Address, Buffer] => {
      const address = AT.set(this.#project, id);
      return [address, server.cipher.seal(address, inputs)];
    });
    await server.put(records, TEAM.receiptsKeptMs);
    await server.each(parcels, (batch, parcel) => {
      signal.throwIfAborted();
      const address = AT.receipts(this.#project, gate, parcel.unit);
      const [key, sealed] = [server.keyOf(address), server.cipher.seal(address, parcel)];
      batch.lrem(key, 0, sealed).lpush(key, sealed);
      batch.ltrim(key, 0, TEAM.receiptsPerUnit - 1).pexpire(key, TEAM.receiptsKeptMs);
    });
    await server.write(AT.maker(this.#project), maker, TEAM.receiptsKeptMs);
  }

  /** Oldest first. `refused` counts what did not bear the team's signature for its place. */
  async fetch(gate: string, units: string[], hasSet: (id: string) => boolean): Promise<Bundle & { refused: number }> {
    const server = this.#server;
    const addresses = units.map((unit) => AT.receipts(this.#project, gate, unit));
    const lists = await server.each<Address, Buffer[]>(addresses, (batch, address) =>
      batch.lrangeBuffer(server.keyOf(address), 0, TEAM.receiptsPerUnit - 1),
    );
    const opened = addresses.flatMap((address, index) =>
      (lists[index] ?? []).toReversed().map((sealed) => server.cipher.open(address, sealed, Parcel)),
    );
    const parcels = opened.filter((parcel) => parcel !== undefined);
    const ids = setsOf(parcels).filter((id) => !hasSet(id));
    const found = await server.read(
      ids.map((id) => AT.set(this.#project, id)),
      TravellingInputs,
    );
    const sets = Object.fromEntries(ids.flatMap((id, index) => (found[index] ? [[id, found[index]]] : [])));
    return { gate, parcels, sets, refused: opened.length - parcels.length };
  }

  async maker(): Promise<Maker | undefined> {
    return (await this.#server.read([AT.maker(this.#project)], Maker))[0];
  }
}
