import { once } from 'node:events';
import { connect } from 'node:net';
import { markAsUntransferable } from 'node:worker_threads';
import { buildSync } from 'esbuild';
import { expect, it, onTestFinished } from 'vitest';
import { movableMemory, spawnNodeThread } from './threads.ts';
import { nodeWebSocket } from './web-socket.ts';

const send = (bytes: Buffer) => Buffer.from(structuredClone(bytes, { transfer: movableMemory([bytes]) }));

/** Resolves once the thread has said that it runs. */
async function startThread(code: string) {
  const contents = `import { nodeParentThread } from './threads.ts'; const { port } = nodeParentThread(); ${code}`;
  const stdin = { contents, resolveDir: import.meta.dirname };
  const [{ text }] = buildSync({
    stdin,
    bundle: true,
    write: false,
    platform: 'node',
    format: 'esm',
  }).outputFiles;
  const script = new URL(`data:text/javascript,${encodeURIComponent(text)}`);
  const thread = spawnNodeThread(script, { level: 'silent', fields: {} });
  const messages = [];
  thread.onMessage((message) => messages.push(message));
  await expect.poll(() => messages).toEqual(['running']);
  return { thread, messages };
}

it('lets a thread end itself, between two of its tasks', async () => {
  const { thread, messages } = await startThread(
    `process.on('exit', () => port.post('ended')); port.onMessage(() => {}); port.post('running');`,
  );
  await thread.terminate();
  expect(messages).toEqual(['running', 'ended']);
});

it('interrupts a thread that is stuck', async () => {
  const { thread } = await startThread(`port.post('running'); for (;;);`);
  await expect(thread.terminate()).resolves.toBeUndefined();
});

it('moves large memory, and copies what is pooled or kept by Node', () => {
  const [pooled, kept, large] = [Buffer.from('pooled'), Buffer.alloc(200_000, 1), Buffer.alloc(200_000, 2)];
  markAsUntransferable(kept.buffer);
  expect(send(pooled).toString()).toBe('pooled');
  expect(send(kept).equals(kept)).toBe(true);
  expect(send(large).equals(Buffer.alloc(200_000, 2))).toBe(true);
  expect([pooled.length, kept.length, large.length]).toEqual([6, 200_000, 0]);
});

it('lets a WebSocket message move without taking the start of the next one along', async () => {
  const received: Buffer[] = [];
  const listener = await nodeWebSocket.listen({ host: '127.0.0.1', port: 0 }, (socket) =>
    socket.start({ onData: (message) => received.push(send(message)), onClose: () => {} }),
  );
  const client = connect(listener.address);
  onTestFinished(() => void (client.destroy(), listener.close()));
  client.write(
    'GET / HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n' +
      'Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n',
  );
  await once(client, 'data');

  // Frames with a mask of zeros: 20,000 bytes, then two bytes of a frame that holds "ok".
  client.write(Buffer.from(`82fe4e2000000000${'61'.repeat(20_000)}8282`, 'hex'));
  await expect.poll(() => received.length).toBe(1);
  client.write(Buffer.from('000000006f6b', 'hex'));
  await expect.poll(() => received.map(String)).toEqual(['a'.repeat(20_000), 'ok']);
});
