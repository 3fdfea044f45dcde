import { deferred } from '@odradek/platform';
import { expect, it } from 'vitest';
import { ClientConnection } from './client-connection.ts';

/** Sends two requests. The first is answered after `heldMs`, and the second as soon as it starts. */
async function answerAfter(heldMs: number) {
  let nowMs = 0;
  let listener;
  const timers = [];
  const writes = [];
  const held = deferred();
  const services = {
    platform: { clock: { monotonicMs: () => nowMs, schedule: (_, callback) => timers.push(callback) } },
    dispatcher: {
      isPipelined: () => false,
      dispatch: (frame) => (String(frame) === 'a' ? held.promise : [frame]),
    },
    turns: { admit: () => true },
    maxRequestBytes: 100,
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
  expect(writes).toEqual(['a', 'b']);
});
