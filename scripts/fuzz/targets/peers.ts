import assert from 'node:assert/strict';
import { type Address, sleep, type Socket, type ThreadPlatform } from '@odradek/platform';
import { defineMethod, dial, RpcConnection, RpcError, RpcServer } from '@odradek/rpc';
import type { Dice } from '../dice.ts';
import { mutateBytes, mutateJson } from '../mutate.ts';
import { allowing, HOST, inSandbox } from '../sandbox.ts';
import { withLength } from '../wire.ts';

const CREDENTIALS = { clusterId: 'cluster', brokerId: 1, incarnationId: 'first', clusterSecret: 'secret' };
const Echo = defineMethod<object, object>('Echo');
const TIMEOUT_MS = 100;
const CONNECTIONS_PER_RUN = 30;
const HANDSHAKE_MESSAGES = 2;
const ENVELOPES = [
  { kind: 'request', id: 0, method: Echo.name, body: { offset: 1, payload: true } },
  { kind: 'notice', method: Echo.name, body: { offset: 1 } },
  { kind: 'response', id: 0, body: { offset: 1 } },
  { kind: 'error', id: 0, message: 'failed', isUserError: false },
];

/** A damaged handshake or envelope costs its own connection at most, and the server serves the next peer. */
export function fuzzPeers(dice: Dice): Promise<void> {
  return inSandbox(dice, async (platform) => {
    const server = await RpcServer.listen(platform, { host: HOST, port: 0 });
    server.serve(CREDENTIALS, (connection) => {
      connection.handle(Echo, (body) => body);
      // So that a response has a request to answer. What it holds is the caller's to judge.
      connection.request(Echo, {}, TIMEOUT_MS).catch(() => undefined);
    });
    for (let count = 0; count < CONNECTIONS_PER_RUN; count++) await visit(dice, platform, server.address);

    const peer = await dial(platform, {
      address: server.address,
      credentials: CREDENTIALS,
      brokerId: 1,
      timeoutMs: TIMEOUT_MS,
    });
    assert.deepEqual(await peer.request(Echo, { offset: 1 }, TIMEOUT_MS), { offset: 1 });
    server.close();
  });
}

async function visit(dice: Dice, platform: ThreadPlatform, address: Address): Promise<void> {
  const socket = await platform.network.webSocket.connect(address, TIMEOUT_MS);
  const link = dice.chance(0.5) ? socket : withDamagedHandshake(dice, socket);
  const connection = await allowing(RpcError, () =>
    RpcConnection.establish(platform, link, 'dialer', CREDENTIALS, TIMEOUT_MS),
  );
  if (!connection) return;
  for (const envelope of dice.some(4, () => dice.pick(ENVELOPES))) {
    const damaged = dice.chance(0.6)
      ? withLength(jsonOf(mutateJson(dice, envelope)))
      : mutateBytes(dice, withLength(jsonOf(envelope)));
    socket.write([damaged]);
  }
  await sleep(platform.clock, TIMEOUT_MS);
  connection.close();
}

const jsonOf = (value: object): Buffer => Buffer.from(JSON.stringify(value));

/** Damages one of the handshake's four messages, in either direction. */
function withDamagedHandshake(dice: Dice, socket: Socket): Socket {
  let messagesBefore = dice.below(2 * HANDSHAKE_MESSAGES);
  const pass = (message: Buffer): Buffer => {
    if (messagesBefore-- !== 0) return message;
    return dice.chance(0.5)
      ? mutateBytes(dice, message)
      : jsonOf(mutateJson(dice, JSON.parse(message.toString()) as object));
  };
  return {
    remoteAddress: socket.remoteAddress,
    start: (handlers) => socket.start({ ...handlers, onData: (message) => handlers.onData(pass(message)) }),
    write: (parts) => socket.write([pass(Buffer.concat(parts))]),
    pause: () => socket.pause(),
    resume: () => socket.resume(),
    close: () => socket.close(),
    destroy: () => socket.destroy(),
  };
}
