import { nodeClock, nodeNetwork, nodeRandom, silentLogger, UserError } from '@odradek/platform';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { WebSocket } from 'ws';
import { defineMethod, dial, RpcClient, RpcServer } from './index.ts';

const platform = { clock: nodeClock, network: nodeNetwork, random: nodeRandom, logger: silentLogger };
const credentials = (brokerId, changes = {}) => ({
  clusterId: 'cluster',
  clusterSecret: 'secret',
  incarnationId: `process-${brokerId}`,
  brokerId,
  ...changes,
});
const Echo = defineMethod('Echo');
const Hang = defineMethod('Hang');
const Fail = defineMethod('Fail');

async function startServer(port = 0, onConnection = () => {}) {
  const server = await RpcServer.listen(platform, { host: '127.0.0.1', port });
  onTestFinished(() => server.close());
  const served = [];
  server.serve(credentials(1), (connection) => {
    served.push(connection);
    connection.handle(Echo, (body) => body);
    connection.handle(Hang, () => new Promise(() => {}));
    connection.handle(Fail, (isUserError) => {
      throw isUserError ? new UserError('mend this') : new Error('broken');
    });
    onConnection(connection);
  });
  const options = { address: server.address, credentials: credentials(2), brokerId: 1, timeoutMs: 20_000 };
  return { server, served, options };
}

async function openStranger({ port }, options = {}) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}`, options);
  const received = [];
  socket.on('message', (message) => received.push(JSON.parse(message.toString())));
  const closed = new Promise((resolve) => socket.on('close', resolve));
  const opened = await new Promise((resolve) =>
    socket.on('open', () => resolve(true)).on('error', () => resolve(false)),
  );
  return { socket, received, closed, opened };
}

describe('a connection', () => {
  it.each([0, 1, 125, 126, 65_535, 65_536, 9_000_000])(
    'carries a payload of %i bytes both ways',
    async (size) => {
      const connection = await dial(platform, (await startServer()).options);
      const bytes = nodeRandom.bytes(size);
      const payload = [bytes.subarray(0, size >> 1), bytes.subarray(size >> 1)];
      const response = await connection.request(Echo, { text: 'é日本', payload }, 20_000);
      expect(response.text).toBe('é日本');
      expect(Buffer.concat(response.payload).equals(bytes)).toBe(true);
    },
  );

  it('carries bare bytes in their place among the other messages', async () => {
    const seen = [];
    const { options } = await startServer(0, (connection) => {
      connection.handleBytes((bytes) => seen.push(String(bytes)));
      connection.handle(defineMethod('Note'), (text) => void seen.push(text));
    });
    const connection = await dial(platform, options);
    connection.sendBytes([Buffer.from('a'), Buffer.from('b')]);
    connection.notify(defineMethod('Note'), 'c');
    connection.sendBytes([]);
    await connection.request(Echo, 1, 20_000);
    expect(seen).toEqual(['ab', 'c', '']);
  });

  it('tells each side who the other is', async () => {
    const { options, served } = await startServer();
    const connection = await dial(platform, options);
    await connection.request(Echo, 1, 20_000);
    expect(connection.peer).toEqual({
      clusterId: 'cluster',
      brokerId: 1,
      incarnationId: 'process-1',
    });
    expect(served[0].peer.brokerId).toBe(2);
  });

  it('delivers what the acceptor sends the moment that it serves', async () => {
    const { options } = await startServer(0, (connection) => connection.notify(Echo, 'first'));
    const connection = await dial(platform, options);
    expect(await new Promise((resolve) => connection.handle(Echo, resolve))).toBe('first');
  });

  it('tells a timeout, a failed handler and a closed link apart', async () => {
    const { options, server } = await startServer();
    const connection = await dial(platform, options);
    await expect(connection.request(Hang, null, 1)).rejects.toMatchObject({ failure: 'timeout' });
    await expect(connection.request(Fail, false, 20_000)).rejects.toMatchObject({
      failure: 'remote',
      message: 'broken',
    });
    await expect(connection.request(Fail, true, 20_000)).rejects.toBeInstanceOf(UserError);
    const pending = connection.request(Hang, null, Infinity);
    server.close();
    await expect(pending).rejects.toMatchObject({ failure: 'closed' });
  });
});

describe('the handshake', () => {
  it.each([
    [{ clusterSecret: 'guess' }, /different cluster secrets/],
    [{ clusterId: 'other' }, /different clusters/],
  ])('refuses a peer with %o', async (changes, reason) => {
    const { options, served } = await startServer();
    await expect(dial(platform, { ...options, credentials: credentials(2, changes) })).rejects.toThrow(
      reason,
    );
    expect(served).toEqual([]);
  });

  it.each([{ brokerId: 3 }, { incarnationId: 'earlier' }])(
    'notices that the peer is not %o',
    async (expected) => {
      const { options } = await startServer();
      await expect(dial(platform, { ...options, ...expected })).rejects.toMatchObject({
        failure: 'wrong-peer',
      });
    },
  );

  it.each([
    [1, 2],
    [4, 4],
  ])('refuses a peer of versions %i to %i, and says what to do', async (minVersion, maxVersion) => {
    const { socket, received, closed } = await openStranger((await startServer()).server.address);
    socket.send(JSON.stringify({ minVersion, maxVersion, nonce: 'x' }));
    await closed;
    expect(received.at(-1).refusal).toMatch(
      new RegExp(`version ${maxVersion} and the other 3.*stop every broker`),
    );
  });

  it.each(['not JSON', 'null', Buffer.alloc(1_000_000)])(
    'hangs up on a stranger that sends rubbish (%#)',
    async (rubbish) => {
      const { server, served } = await startServer();
      const { socket, closed } = await openStranger(server.address);
      socket.send(rubbish);
      await closed;
      expect(served).toEqual([]);
    },
  );

  it('is never offered to a web page', async () => {
    const { server } = await startServer();
    expect((await openStranger(server.address, { origin: 'http://localhost' })).opened).toBe(false);
  });
});

describe('a client', () => {
  it('redials until its peer is back', async () => {
    const { server, options } = await startServer();
    const failures = [];
    const client = new RpcClient(platform, {
      ...options,
      onDialFailure: (error) => failures.push(error.code),
    });
    onTestFinished(() => client.close());
    expect(await client.request(Echo, 1, 20_000)).toBe(1);
    server.close();
    await vi.waitFor(() => expect(failures).toContain('ECONNREFUSED'), 20_000);
    const waiting = client.request(Echo, 2, 20_000);
    await startServer(options.address.port);
    expect(await waiting).toBe(2);
  });
});
