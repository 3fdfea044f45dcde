import { once } from 'node:events';
import { connect, createServer, Server } from 'node:net';
import { expect, it, onTestFinished, vi } from 'vitest';
import { LOOPBACK, PortReservations } from './ports.ts';

async function listenOnce(port: number): Promise<number> {
  const server = createServer();
  await once(server.listen(port, LOOPBACK), 'listening');
  const address = server.address() as { port: number };
  await once(server.close(), 'close');
  return address.port;
}

function reserve(count: number): Promise<number[]> {
  const reservations = new PortReservations();
  onTestFinished(() => reservations.releaseAll());
  return Promise.all(Array.from({ length: count }, () => reservations.reserve()));
}

it('lets a reserved port be bound again and again, and refuses connections in between', async () => {
  const [port] = await reserve(1);
  for (let run = 0; run < 2; run++) {
    expect(await listenOnce(port)).toBe(port);
    await expect(once(connect(port, LOOPBACK), 'connect')).rejects.toMatchObject({ code: 'ECONNREFUSED' });
  }
});

it('keeps reserved ports from those who ask for a free one', async () => {
  // Without the reservations, Linux hands out some tens of these ports again.
  const reserved = new Set(await reserve(100));
  expect(reserved.size).toBe(100);
  for (let attempt = 0; attempt < 2000; attempt++) expect(reserved.has(await listenOnce(0))).toBe(false);
});

it('finishes a reservation that is under way when it releases, and makes no more', async () => {
  const reservations = new PortReservations();
  const underWay = reservations.reserve();
  await reservations.releaseAll();
  await expect(once(connect(await underWay, LOOPBACK), 'connect')).rejects.toMatchObject({
    code: 'ECONNREFUSED',
  });
  await expect(reservations.reserve()).rejects.toThrow('closed');
});

it('lets go of a port on a system where holding it keeps a broker from binding it', async () => {
  const accepted = [];
  const { listen } = Server.prototype;
  const spy = vi.spyOn(Server.prototype, 'listen').mockImplementation(function (port, host) {
    this.on('connection', (socket) => accepted.push(socket));
    if (!accepted.some((socket) => !socket.destroyed && socket.localPort === port)) {
      return listen.call(this, port, host);
    }
    process.nextTick(() => this.emit('error', new Error('EADDRINUSE')));
    return this;
  });
  onTestFinished(() => spy.mockRestore());
  const [port] = await reserve(1);
  expect(await listenOnce(port)).toBe(port);
});
