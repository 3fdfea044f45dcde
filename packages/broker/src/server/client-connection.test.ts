import { deferred, silentLogger, silentMetrics } from '@odradek/platform';
import { expect, it } from 'vitest';
import { BrokerConfig } from '../config/broker-config.ts';
import { createClientLimits } from '../limits/client-limits.ts';
import { ClientConnection } from './client-connection.ts';

/** Sends two requests. The first is answered after `heldMs`, and the second as soon as it starts. */
async function answerAfter(heldMs: number) {
  let nowMs = 0;
  let listener;
  const timers = [];
  const writes = [];
  const held = deferred();
  const clock = { monotonicMs: () => nowMs, schedule: (_, callback) => timers.push(callback) };
  const platform = { clock, logger: silentLogger, metrics: silentMetrics };
  const services = {
    platform,
    dispatcher: {
      isPipelined: () => false,
      dispatch: (frame) => (String(frame) === 'a' ? held.promise : [frame]),
    },
    turns: { admit: () => true, noteRequest: () => undefined, restMsBefore: () => 0 },
    limits: createClientLimits(platform, new BrokerConfig([])),
  };
  const socket = {
    remoteAddress: { host: 'client', port: 1 },
    start: (given) => (listener = given),
    write: (parts) => writes.push(parts.join('')),
  };
  new ClientConnection(services, socket, 'PLAINTEXT');
  listener.onData(Buffer.from('\0\0\0\x01a\0\0\0\x01b'));
  nowMs += heldMs;
  held.resolve([Buffer.from('a')]);
  await expect.poll(() => writes).toContain('a');
  return { writes, timers };
}

it('answers at once behind a request that was held briefly', async () => {
  expect(await answerAfter(500)).toEqual({ writes: ['a', 'b'], timers: [] });
});

it('lets the answer to a request that was held long arrive alone', async () => {
  const { writes, timers } = await answerAfter(30_000);
  expect(writes).toEqual(['a']);
  timers[0]();
  await expect.poll(() => writes).toEqual(['a', 'b']);
});

it('drops only strangers for what strangers hold, and counts a client apart once it has logged in', () => {
  let nowMs = 0;
  const clock = { monotonicMs: () => nowMs };
  const platform = { clock, logger: silentLogger, metrics: silentMetrics };
  const limits = createClientLimits(platform, new BrokerConfig([]));
  const open = () => {
    let listener;
    const session = { isAuthenticated: false };
    const unauthenticated = { add: () => undefined, remove: () => undefined };
    const services = { platform, limits, unauthenticated, authenticator: { openSession: () => session } };
    const socket = {
      remoteAddress: { host: 'client', port: 1 },
      start: (given) => (listener = given),
      destroy() {},
    };
    const connection = new ClientConnection(services, socket, 'SASL_PLAINTEXT');
    return { session, connection, send: (bytes) => listener.onData(bytes) };
  };
  const allButTheEndOf = (sizeBytes: number) => {
    const bytes = Buffer.alloc(sizeBytes);
    bytes.writeInt32BE(sizeBytes);
    return bytes;
  };

  const producer = open();
  producer.session.isAuthenticated = true;
  producer.send(allButTheEndOf(5_000_000));
  nowMs += 1500;
  const [strangers, part] = [Array.from({ length: 2000 }, open), allButTheEndOf(500_000)];
  for (const { send } of strangers) send(part);

  expect(producer.connection.isDropped).toBe(false);
  expect(limits.requestBytes.used).toBe(5_000_000);
  expect(strangers.filter(({ connection }) => !connection.isDropped).length).toBeLessThan(70);
});
