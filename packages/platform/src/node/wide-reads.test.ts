import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { nodeNetwork } from './network.ts';
import { acceptWithWideReads } from './wide-reads.ts';

test.each(['tcp', 'webSocket'])(
  '%s sockets that share a read buffer each get their own bytes',
  async (name) => {
    const transport = nodeNetwork[name];
    const listener = await transport.listen({ host: '127.0.0.1', port: 0 }, (socket) =>
      socket.start({ onData: (data) => socket.write([data]), onClose() {} }),
    );
    onTestFinished(() => listener.close());
    const echo = async (sent) => {
      const socket = await transport.connect(listener.address, 30_000);
      const chunks = [];
      await new Promise((resolve) => {
        const onData = (data) => {
          chunks.push(data);
          if (chunks.reduce((sum, chunk) => sum + chunk.length, 0) === sent.length) resolve();
          socket.pause();
          setImmediate(() => socket.resume());
        };
        socket.start({ onData, onClose: resolve });
        socket.write([sent.subarray(0, 1), sent.subarray(1)]);
      });
      socket.destroy();
      return Buffer.concat(chunks).equals(sent);
    };
    const sizes = [2, 2000, 70_000, 3_000_000, 3_000_001];
    expect(await Promise.all(sizes.map((size) => echo(randomBytes(size))))).toEqual(sizes.map(() => true));
  },
);

test('a stream with no handle to move is read as it is, and loses nothing before its reader comes', async () => {
  const accepted = new PassThrough().pause();
  const stream = acceptWithWideReads(accepted);
  accepted.write('early');
  await new Promise(setImmediate);
  expect(String(await once(stream, 'data'))).toBe('early');
});
