// Left to itself, Node allocates 64 KiB for each read of a socket, however little comes, and takes no more than
// that at a time. These streams read into one buffer that the thread shares, and copy out what came.
import net from 'node:net';
import { asBuffer } from '../threads.ts';
import type { FrameGatherer } from './frame-gatherer.ts';

const READ_BYTES = 1024 * 1024;
/** Of a large frame, only this much is read before it has a place of its own. */
const FRAME_START_BYTES = 64 * 1024;

let shared: Buffer | undefined;

const sharedBuffer = (): Buffer => (shared ??= Buffer.allocUnsafeSlow(READ_BYTES));

function open(create: (onread: net.OnReadOpts) => net.Socket): net.Socket {
  const buffer = sharedBuffer();
  const stream = create({
    buffer,
    callback(sizeBytes) {
      const chunk = Buffer.allocUnsafeSlow(sizeBytes);
      buffer.copy(chunk, 0, 0, sizeBytes);
      return stream.push(chunk);
    },
  });
  return stream;
}

/** Each read goes where the gatherer wants it, so most of a large frame is never copied. */
export function connectWithFrameReads(options: net.TcpNetConnectOpts, gatherer: FrameGatherer): net.Socket {
  const start = sharedBuffer().subarray(0, FRAME_START_BYTES);
  const onread: net.OnReadOpts = {
    buffer: () => gatherer.target ?? start,
    callback(sizeBytes, buffer) {
      let hasRoom = true;
      for (const chunk of gatherer.take(asBuffer(buffer.subarray(0, sizeBytes))))
        hasRoom = stream.push(chunk);
      return hasRoom;
    },
  };
  const stream = net.connect({ ...options, onread });
  return stream;
}

type WithHandle = net.Socket & { _handle?: unknown };

/**
 * A server has no `onread` option, so the private handle moves to a new stream. Where Node does not allow that, the
 * accepted stream serves as it is. The server must pause on connect.
 */
export function acceptWithWideReads(accepted: WithHandle): net.Socket {
  const handle = accepted._handle;
  const stream: WithHandle = open(
    (onread) => new net.Socket({ handle, onread } as net.SocketConstructorOpts),
  );
  if (!handle || stream._handle !== handle)
    return accepted.on('newListener', (event) => event === 'data' && accepted.resume());
  accepted._handle = null;
  accepted.destroy();
  return stream;
}
