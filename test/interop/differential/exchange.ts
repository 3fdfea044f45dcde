import { connect } from 'node:net';
import { FrameReader } from '@odradek/protocol';

const TIMEOUT_MS = 40_000;

/** Sends bytes on a connection of their own. Returns the first response, or undefined if the broker hangs up. */
export function exchange(address: string, request: Buffer): Promise<Buffer | undefined> {
  const [host, port] = address.split(':');
  const socket = connect({ host, port: Number(port), timeout: TIMEOUT_MS, noDelay: true });
  const frames = new FrameReader(2 ** 24);
  socket.write(request);
  return new Promise<Buffer | undefined>((resolve, reject) => {
    socket.on('data', (chunk) => {
      frames.push(chunk);
      const frame = frames.next();
      if (frame) resolve(frame);
    });
    socket.on('end', () => resolve(undefined));
    socket.on('error', (error) => (error['code'] === 'ECONNRESET' ? resolve(undefined) : reject(error)));
    socket.on('timeout', () => reject(new Error(`${address} did not answer in ${TIMEOUT_MS} ms`)));
  }).finally(() => socket.destroy());
}
