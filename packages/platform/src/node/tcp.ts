import net from 'node:net';
import {
  type Address,
  formatAddress,
  type Listener,
  NetworkError,
  type Socket,
  type SocketHandlers,
  type Transport,
} from '../network.ts';
import { AcceptedTlsSocket } from './accepted-tls-socket.ts';
import { nodeLookup } from './lookup.ts';
import { connectTls, createTlsAcceptor, DEFAULT_HANDSHAKE_TIMEOUT_MS } from './tls.ts';
import { acceptWithWideReads } from './wide-reads.ts';

/** A socket's queue counts as long above this. */
const MAX_QUEUED_BYTES = 4 * 1024 * 1024;
/** How long `close` waits for a peer that does not read. */
const LINGER_MS = 5000;
/** Up to this size, joining the parts of a write costs less than handing each to the stream. */
const MAX_JOINED_BYTES = 2048;
const KEEP_ALIVE_DELAY_MS = 30_000;

export function toNetworkError(error: NodeJS.ErrnoException): NetworkError {
  return new NetworkError(error.code ?? 'EPROTO', error.message || (error.code ?? ''), { cause: error });
}

export function timedOut(address: Address): NetworkError {
  return new NetworkError('ETIMEDOUT', `Connecting to ${formatAddress(address)} timed out`);
}

export class TcpSocket implements Socket {
  readonly remoteAddress: Address;
  protected readonly stream: net.Socket;
  #error: Error | undefined;

  constructor(stream: net.Socket) {
    this.stream = stream;
    this.remoteAddress = {
      host: stream.remoteAddress?.replace(/^::ffff:/, '') ?? '',
      port: stream.remotePort ?? 0,
    };
    stream.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_DELAY_MS);
    stream.on('error', (error) => (this.#error ??= toNetworkError(error)));
  }

  get unsentBytes(): number {
    return this.stream.writableLength;
  }

  start(handlers: SocketHandlers): void {
    const onClose = (): void => handlers.onClose(this.#error);
    if (this.stream.closed) setImmediate(onClose);
    else this.stream.once('close', onClose);
    this.stream.on('drain', () => handlers.onDrain?.());
    this.deliverTo(handlers);
  }

  write(parts: readonly Uint8Array[]): boolean {
    const { stream } = this;
    if (!stream.writable) return true;
    const sizeBytes = parts.reduce((sum, part) => sum + part.length, 0);
    if (parts.length > 1 && sizeBytes <= MAX_JOINED_BYTES) {
      stream.write(Buffer.concat(parts, sizeBytes));
    } else {
      stream.cork();
      for (const part of parts) stream.write(part);
      stream.uncork();
    }
    return stream.writableLength < MAX_QUEUED_BYTES;
  }

  pause(): void {
    this.stream.pause();
  }

  resume(): void {
    this.stream.resume();
  }

  close(): void {
    const linger = setTimeout(() => this.destroy(), LINGER_MS).unref();
    this.stream.once('close', () => clearTimeout(linger));
    // Unread input would turn the close into a reset, which can overtake what was sent.
    this.stream.removeAllListeners('data').resume().end();
  }

  destroy(): void {
    this.stream.destroy();
  }

  protected deliverTo(handlers: SocketHandlers): void {
    this.stream.on('data', (data) => handlers.onData(data));
  }
}

export function bind(server: net.Server, { host, port }: Address): Promise<Listener> {
  return new Promise((resolve, reject) => {
    // After binding, an error is a failed accept, which costs only that connection.
    server.on('error', (error) => reject(toNetworkError(error)));
    server.listen({ host, port, backlog: 4096 }, () => {
      const address = { host, port: (server.address() as net.AddressInfo).port };
      resolve({ address, close: () => void server.close() });
    });
  });
}

function connectStream(address: Address, timeoutMs: number): Promise<net.Socket> {
  return new Promise((resolve, reject) => {
    const stream = net.connect({
      host: address.host,
      port: address.port,
      lookup: nodeLookup.inTurn(address.turn),
    });
    const fail = (error: NetworkError): void => {
      clearTimeout(timer);
      stream.destroy();
      reject(error);
    };
    // After a stall, timers run before I/O: one more turn lets a connection that did open be seen.
    const timer = setTimeout(
      () => setImmediate(() => stream.connecting && fail(timedOut(address))),
      timeoutMs,
    );
    stream.once('error', (error) => fail(toNetworkError(error)));
    stream.once('connect', () => {
      clearTimeout(timer);
      resolve(stream);
    });
  });
}

const wrap = (stream: net.Socket): Socket => new TcpSocket(stream);

export const nodeTcp: Transport = {
  async listen(address, onSocket, { tls, handshakeTimeoutMs = DEFAULT_HANDSHAKE_TIMEOUT_MS } = {}) {
    const parts = tls && { accept: createTlsAcceptor(tls), wrap, handshakeTimeoutMs };
    const server = parts
      ? net.createServer((stream) => onSocket(new AcceptedTlsSocket(stream, parts)))
      : net.createServer({ pauseOnConnect: true }, (stream) => onSocket(wrap(acceptWithWideReads(stream))));
    return bind(server, address);
  },
  async connect(address, timeoutMs, { tls } = {}) {
    const deadlineMs = performance.now() + timeoutMs;
    const stream = await connectStream(address, timeoutMs);
    return wrap(tls ? await connectTls(stream, address, tls, deadlineMs - performance.now()) : stream);
  },
};
