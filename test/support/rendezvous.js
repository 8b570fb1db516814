// Lets a test know that a process of the sample is running, and when it has gone, without polling.
import { once } from 'node:events';
import net from 'node:net';
import path from 'node:path';

export class Rendezvous {
  #server = net.createServer((socket) => {
    socket.on('error', () => {}).resume();
    this.#arrived.push({ release: () => socket.end(), gone: new Promise((resolve) => socket.on('close', resolve)) });
    this.#server.emit('arrival');
  });
  #arrived = [];

  constructor(sample) {
    this.address = path.join(sample.home, 'rendezvous.sock');
    this.#server.listen(this.address).unref();
  }

  /** An expression that waits until it is released. Once the rendezvous is closed it does not wait. */
  get wait() {
    return `import('node:net').then((net) => new Promise((resolve) => net.connect(${JSON.stringify(this.address)}).on('error', resolve).on('close', resolve).resume()))`;
  }

  async next() {
    while (this.#arrived.length === 0) await once(this.#server, 'arrival');
    return this.#arrived.shift();
  }

  close() {
    this.#server.close();
  }
}
