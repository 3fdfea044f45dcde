import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { UserError } from '@odradek/platform';

export const MAX_PORT = 65_535;
export const LOOPBACK = '127.0.0.1';

async function canListen(port: number): Promise<boolean> {
  const server = createServer();
  try {
    await once(server.listen(port, LOOPBACK), 'listening');
    return true;
  } catch {
    return false;
  } finally {
    server.close();
  }
}

/**
 * Keeps free ports out of other programs' hands, while a broker starts and while it is down.
 *
 * Each port is held by one idle connection, left over from a listener that has closed. The system gives
 * such a port to nobody who asks for a free one, yet it refuses connections and can be bound by number.
 * That last is up to the system, so it is tried: where it fails, the port is merely one that was free.
 */
export class PortReservations {
  readonly #sockets: Socket[] = [];
  readonly #reservations: Promise<number>[] = [];
  #isReleased = false;

  reserve(): Promise<number> {
    if (this.#isReleased) return Promise.reject(new UserError('The cluster is closed.'));
    const reservation = this.#takePort();
    this.#reservations.push(reservation);
    return reservation;
  }

  /** For good. Waits for the reservations under way, which would otherwise be left listening. */
  async releaseAll(): Promise<void> {
    this.#isReleased = true;
    await Promise.allSettled(this.#reservations);
    for (const socket of this.#sockets.splice(0)) socket.destroy();
  }

  async #takePort(): Promise<number> {
    const { port, ends } = await this.#connectOnFreePort();
    if (!(await canListen(port))) for (const end of ends) end.resetAndDestroy();
    return port;
  }

  async #connectOnFreePort(): Promise<{ port: number; ends: Socket[] }> {
    const server = createServer((socket) => this.#hold(socket));
    try {
      await once(server.listen(0, LOOPBACK), 'listening');
      const { port } = server.address() as AddressInfo;
      const dialled = this.#hold(connect(port, LOOPBACK));
      const [accepted] = await Promise.all([once(server, 'connection'), once(dialled, 'connect')]);
      return { port, ends: [...(accepted as Socket[]), dialled] };
    } finally {
      server.close();
    }
  }

  #hold(socket: Socket): Socket {
    this.#sockets.push(socket);
    return socket.on('error', () => socket.destroy());
  }
}
