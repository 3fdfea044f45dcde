// Left to itself, Node allocates 64 KiB for each read of a socket, however little comes, and takes no more than
// that at a time. These streams read into one buffer that the thread shares, and copy out what came.
import net from 'node:net';

const READ_BYTES = 1024 * 1024;

let shared: Buffer | undefined;

function open(create: (onread: net.OnReadOpts) => net.Socket): net.Socket {
  const buffer = (shared ??= Buffer.allocUnsafeSlow(READ_BYTES));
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

export function connectWithWideReads(options: net.TcpNetConnectOpts): net.Socket {
  return open((onread) => net.connect({ ...options, onread }));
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
