import { afterEach, describe, expect, test } from 'vitest';
import { ALICE_SUBJECT, identityOf, tlsText } from '../../../../test/support/tls-fixtures.ts';
import { deferred } from '../deferred.ts';
import type { Listener, ListenOptions, Socket, Transport } from '../network.ts';
import type { TlsClientOptions } from '../security/tls-options.ts';
import { nodeNetwork } from './network.ts';

const ca = tlsText('ca.pem');
const tls = { ...identityOf('broker'), ca };
const listeners: Listener[] = [];
afterEach(() => listeners.splice(0).forEach((listener) => listener.close()));

/** Answers each message with the subject of its sender. */
async function serve(transport: Transport, options: ListenOptions) {
  const accepted: Socket[] = [];
  const closed = deferred<Error | undefined>();
  const onSocket = (socket: Socket) => {
    accepted.push(socket);
    socket.start({
      onData: () => socket.write([Buffer.from(socket.tlsPeer?.subject ?? 'nobody')]),
      onClose: closed.resolve,
    });
  };
  const listener = await transport.listen({ host: '127.0.0.1', port: 0 }, onSocket, options);
  listeners.push(listener);
  const { port } = listener.address;
  const ask = async (client: TlsClientOptions, host = 'localhost') => {
    const socket = await transport.connect({ host, port }, 30_000, { tls: client });
    return new Promise<string>((resolve) => {
      socket.start({ onData: (data) => resolve(data.toString()), onClose: () => resolve('closed') });
      socket.write([Buffer.from('who am I?')]);
    }).finally(() => socket.destroy());
  };
  const connectSilently = async () => {
    const socket = await nodeNetwork.tcp.connect(listener.address, 30_000);
    return { ended: new Promise((onClose) => socket.start({ onData() {}, onClose })), socket };
  };
  return { ask, connectSilently, accepted, closed: closed.promise };
}

describe.each(['tcp', 'webSocket'] as const)('TLS over %s', (name) => {
  const transport = nodeNetwork[name];

  test("the client checks the server's issuer and host name", async () => {
    const { ask } = await serve(transport, { tls });
    expect(await ask({ ca })).toBe('nobody');
    await expect(ask({ ca: tlsText('stranger.pem') })).rejects.toMatchObject({ code: 'ETLS' });
    await expect(ask({ ca }, '127.0.0.1')).rejects.toMatchObject({ code: 'ETLS' });
    expect(await ask({ ca, verifyHostName: false }, '127.0.0.1')).toBe('nobody');
  });

  test('a peer that never finishes its handshake is dropped', async () => {
    const { connectSilently } = await serve(transport, { tls, handshakeTimeoutMs: 20 });
    const { ended } = await connectSilently();
    await expect(ended).resolves.toBeUndefined();
  });
});

test.each([
  ['none', 'alice', 'nobody'],
  ['requested', undefined, 'nobody'],
  ['requested', 'alice', ALICE_SUBJECT],
  ['requested', 'stranger', 'closed'],
  ['required', undefined, 'closed'],
  ['required', 'alice', ALICE_SUBJECT],
  ['required', 'stranger', 'closed'],
] as const)('with clientAuth %s, the certificate of %s gives %s', async (clientAuth, who, expected) => {
  const { ask } = await serve(nodeNetwork.tcp, { tls: { ...tls, clientAuth } });
  expect(await ask({ ca, ...(who && identityOf(who)) })).toBe(expected);
});

test('cipher suites go by their standard names', async () => {
  const only = (suite: string) =>
    serve(nodeNetwork.tcp, { tls: { ...tls, versions: ['TLSv1.2'], cipherSuites: [suite] } });
  for (const cipher of ['AES_256_GCM_SHA384', 'CHACHA20_POLY1305_SHA256'])
    expect(await (await only(`TLS_ECDHE_ECDSA_WITH_${cipher}`)).ask({ ca })).toBe('nobody');
  await expect((await only('TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384')).ask({ ca })).rejects.toThrow(
    'handshake',
  );
});

test('a TCP socket is handed over before its handshake, and tells why that failed', async () => {
  const { connectSilently, accepted, closed } = await serve(nodeNetwork.tcp, { tls });
  const { socket } = await connectSilently();
  await expect.poll(() => accepted.length).toBe(1);
  expect(accepted[0]?.tlsPeer).toBeUndefined();
  socket.write([Buffer.from('this is not a ClientHello')]);
  expect(await closed).toMatchObject({ code: 'ETLS' });
});

test('the oldest unfinished WebSocket makes room for a new one', async () => {
  const { connectSilently, ask } = await serve(nodeNetwork.webSocket, {
    tls,
    maxHandshakes: 1,
    handshakeTimeoutMs: 600_000,
  });
  const { ended } = await connectSilently();
  expect(await ask({ ca })).toBe('nobody');
  await ended;
});
