// As much of `node:net` as the lock of a work tree needs. No real socket is opened.
import { EventEmitter } from 'node:events';

const failure = (code) => Object.assign(new Error(code), { code });

export function netFor(world, strand) {
  const { scheduler, servers } = world;
  const tell = (to, emitter, type, value) =>
    scheduler.after(to, world.latency('message'), `socket ${type}`, () => {
      if (type === 'close' || !emitter.isClosed) emitter.emit(type, value);
    });

  class Socket extends EventEmitter {
    what = 'a socket';
    #silence;

    constructor(owner) {
      super();
      this.owner = owner;
      owner.handles.add(this);
    }

    resume() {
      return this;
    }

    setTimeout(delayMs, onSilence) {
      const restart = () => {
        if (this.#silence) this.#silence.isCancelled = true;
        this.#silence = scheduler.after(this.owner, delayMs, 'socket is silent', onSilence);
      };
      this.on('data', restart);
      restart();
    }

    write(data) {
      if (!this.isClosed) tell(this.peer.owner, this.peer, 'data', data);
    }

    destroy() {
      this.close();
    }

    close() {
      if (this.isClosed) return;
      this.isClosed = true;
      this.owner.handles.delete(this);
      if (this.#silence) this.#silence.isCancelled = true;
      tell(this.owner, this, 'close');
      this.peer?.close();
    }
  }

  class Server extends EventEmitter {
    what = 'a listening socket';
    owner = strand;

    listen({ path }) {
      const isTaken = servers.has(path);
      if (!isTaken && strand.isAlive) strand.handles.add(servers.set((this.path = path), this).get(path));
      tell(strand, this, isTaken ? 'error' : 'listening', isTaken ? failure('EADDRINUSE') : undefined);
      return this;
    }

    close() {
      if (strand.handles.delete(this)) servers.delete(this.path);
      for (const socket of this.unaccepted) socket.close();
    }

    unaccepted = new Set();
  }

  function connect({ path }) {
    const socket = new Socket(strand);
    const server = servers.get(path);
    if (!server) {
      tell(strand, socket, 'error', failure('ECONNREFUSED'));
      return socket;
    }
    socket.peer = Object.assign(new Socket(server.owner), { peer: socket });
    server.unaccepted.add(socket.peer);
    tell(strand, socket, 'connect');
    scheduler.after(server.owner, world.latency('message'), 'socket accepted', () => {
      server.unaccepted.delete(socket.peer);
      if (!socket.peer.isClosed) server.emit('connection', socket.peer);
    });
    return socket;
  }

  return { connect, createServer: (onConnection) => new Server().on('connection', onConnection) };
}
