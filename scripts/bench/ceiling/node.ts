// One process of the bare pipeline: no Kafka protocol, no threads and no state but a file and a count.
// Usage: node.ts FILE [FOLLOWER_PORT...]. It prints its own port, and exits when standard input closes.
import { once } from 'node:events';
import { openSync, writeSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { crc32c } from '@node-rs/crc32';
import { type WebSocket, WebSocketServer } from 'ws';
import { ACKNOWLEDGEMENT, connect, LOOPBACK } from './link.ts';

const [file = '', ...ports] = process.argv.slice(2);
const descriptor = openSync(file, 'w');
const followers = await Promise.all(ports.map(async (port) => ({ socket: await connect(port), count: 0 })));

function serve(source: WebSocket): void {
  let [appended, acknowledged] = [0, 0];
  const acknowledge = () => {
    const replicated = Math.min(appended, ...followers.map(({ count }) => count));
    for (; acknowledged < replicated; acknowledged++) source.send(ACKNOWLEDGEMENT);
  };
  source.on('message', (batch: Buffer) => {
    crc32c(batch);
    for (const { socket } of followers) socket.send(batch);
    writeSync(descriptor, batch);
    appended++;
    acknowledge();
  });
  for (const follower of followers) {
    follower.socket.on('message', () => {
      follower.count++;
      acknowledge();
    });
  }
}

const server = new WebSocketServer({ host: LOOPBACK, port: 0, perMessageDeflate: false });
server.once('connection', serve);
await once(server, 'listening');
console.log((server.address() as AddressInfo).port);
process.stdin.resume().once('end', () => process.exit(0));
