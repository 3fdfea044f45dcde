import { once } from 'node:events';
import { WebSocket } from 'ws';

export const LOOPBACK = '127.0.0.1';
export const ACKNOWLEDGEMENT = Buffer.alloc(1);

export async function connect(port: string): Promise<WebSocket> {
  // With a mask of zeros, `ws` does not copy what it sends.
  const options = { perMessageDeflate: false, generateMask: (mask: Buffer) => void mask.fill(0) };
  const socket = new WebSocket(`ws://${LOOPBACK}:${port}`, options);
  await once(socket, 'open');
  return socket;
}
