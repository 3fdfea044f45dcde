import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/**
 * Keeps free ports out of other programs' hands, while a broker starts and while it is down.
 *
 * Each port is held by one idle connection, left over from a listener that has closed. The system gives
 * such a port to nobody who asks for a free one, yet it refuses connections and can be bound by number.
 */
export class PortReservations {
  readonly #sockets: Socket[] = [];

  async reserve(): Promise<number> {
    const server = createServer((socket) => this.#hold(socket));
    try {
      await once(server.listen(0, LOOPBACK), 'listening');
      const { port } = server.address() as AddressInfo;
      const socket = this.#hold(connect(port, LOOPBACK));
      await Promise.all([once(server, 'connection'), once(socket, 'connect')]);
      return port;
    } finally {
      server.close();
    }
  }

  releaseAll(): void {
    for (const socket of this.#sockets.splice(0)) socket.destroy();
  }

  #hold(socket: Socket): Socket {
    this.#sockets.push(socket);
    return socket.on('error', () => socket.destroy());
  }
}
