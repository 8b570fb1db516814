import { once } from 'node:events';
import { chmodSync, mkdirSync, rmSync, watch, type FSWatcher } from 'node:fs';
import net from 'node:net';
import { statOf } from '../../actors/shared/paths.ts';
import { readRecord, writeRecord } from '../../actors/shared/records.ts';
import { isListenedOn, lockTree } from '../../actors/verifier/tree-lock.ts';
import { Card } from '../../machines/contracts/resident.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { flawOf, HAS_PIPES, type Place } from './place.ts';
import type { Reception } from './reception.ts';

/** The one socket of a work tree, and the card beside it. Nothing here keeps the process alive while it waits. */
export class Seat {
  readonly #place: Place;
  readonly #reception: Reception;
  #server: net.Server | undefined;

  constructor(place: Place, reception: Reception) {
    this.#place = place;
    this.#reception = reception;
  }

  async claim(signal: AbortSignal): Promise<boolean> {
    const { folder, address, card } = this.#place;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const flaw = flawOf(this.#place);
    if (flaw) throw new Error(flaw);
    // Those who stand by all wake at once, and one must not clear away the socket that another has just made.
    using _turn = await lockTree(card, signal, () => undefined);
    if (await isListenedOn(address)) return false;
    if (!HAS_PIPES) rmSync(address, { force: true });
    const server = (this.#server = net.createServer((socket) => this.#reception.admit(socket)).unref());
    server.maxConnections = LIMITS.residentCallers;
    try {
      await once(server.on('error', () => undefined).listen({ path: address, exclusive: true }), 'listening');
      if (!HAS_PIPES) chmodSync(address, 0o600);
      if (!writeRecord(card, { pid: process.pid, key: this.#reception.key }))
        throw new Error(`${card} cannot be written`);
    } catch (error) {
      this.release();
      throw error;
    }
    process.on('exit', this.release);
    return true;
  }

  /** Calls back when callers can no longer find us. Returns how to stop. */
  guard(onLost: () => void): () => void {
    const { folder, address } = this.#place;
    const check = (): void => {
      if (!this.#isOurCard() || !(HAS_PIPES || statOf(address))) onLost();
    };
    let watcher: FSWatcher | undefined;
    try {
      watcher = watch(folder, { persistent: false }, check).on('error', check);
    } catch {
      // With the system's watches used up we still serve. If the socket is then removed, callers work alone.
    }
    check();
    return () => watcher?.close();
  }

  /** Calls back when the other resident has gone, however it ended. Returns how to stop. */
  awaitVacancy(onVacant: () => void): () => void {
    const socket = net.connect({ path: this.#place.address });
    socket.on('error', () => undefined).on('close', onVacant);
    socket.unref().resume();
    return () => socket.off('close', onVacant).destroy();
  }

  readonly release = (): void => {
    process.off('exit', this.release);
    try {
      if (this.#isOurCard()) rmSync(this.#place.card);
    } catch {
      // A card without its socket costs a caller one failed connection.
    }
    this.#server?.close();
    this.#server = undefined;
    this.#reception.dismissAll();
  };

  #isOurCard(): boolean {
    return readRecord(this.#place.card, Card)?.key === this.#reception.key;
  }
}
