import type http from 'node:http';
import net from 'node:net';
import type * as Ws from 'ws';
import { formatAddress, type SocketHandlers, type Transport } from '../network.ts';
import { nodeOpenFileShares } from './capacity.ts';
import { FrameGatherer } from './frame-gatherer.ts';
import { Handshakes } from './handshakes.ts';
import { load } from './lazy.ts';
import { nodeLookup } from './lookup.ts';
import { bind, TcpSocket, timedOut, toNetworkError } from './tcp.ts';
import { isMovable } from './threads.ts';
import { createTlsAcceptor, DEFAULT_HANDSHAKE_TIMEOUT_MS, tlsConnectOptions, toTlsError } from './tls.ts';
import { frameHeader, MAX_HEADER_BYTES, MAX_PAYLOAD_BYTES, serverFrameSizer } from './web-socket-frames.ts';
import { connectWithFrameReads } from './wide-reads.ts';

const OPTIONS = { perMessageDeflate: false, maxPayload: MAX_PAYLOAD_BYTES };
const READ_CHUNK_BYTES = 64 * 1024;

/** A receiver may transfer a message to another thread, so it must not share its memory with the next one. */
function owned(message: Buffer): Buffer {
  const { buffer, byteOffset, length } = message;
  const isAlone = byteOffset <= MAX_HEADER_BYTES && byteOffset + length === buffer.byteLength;
  return isAlone || !isMovable(buffer) ? message : Buffer.from(message);
}

/** `ws` upgrades and parses. Frames are written here, because `ws` would join a message's parts first. */
class WebSocketConnection extends TcpSocket {
  readonly #webSocket: Ws.WebSocket;
  readonly #isClient: boolean;
  readonly #gatherer: FrameGatherer | undefined;

  constructor(webSocket: Ws.WebSocket, stream: net.Socket, isClient: boolean, gatherer?: FrameGatherer) {
    super(stream);
    this.#gatherer = gatherer;
    this.#webSocket = webSocket;
    this.#isClient = isClient;
    webSocket.on('error', (error) => stream.destroy(error));
    webSocket.pause();
  }

  override write(parts: readonly Uint8Array[]): boolean {
    const payloadBytes = parts.reduce((sum, part) => sum + part.length, 0);
    return super.write([frameHeader(payloadBytes, this.#isClient), ...parts]);
  }

  override pause(): void {
    this.#webSocket.pause();
  }

  override resume(): void {
    this.#webSocket.resume();
  }

  protected override deliverTo(handlers: SocketHandlers): void {
    const maxMessageBytes = (): number => handlers.maxMessageBytes?.() ?? MAX_PAYLOAD_BYTES;
    if (this.#gatherer) this.#gatherer.maxFrameBytes = maxMessageBytes;
    let unfinishedBytes = 0;
    this.stream.on('data', (chunk) => {
      unfinishedBytes += chunk.length;
      if (unfinishedBytes > maxMessageBytes() + READ_CHUNK_BYTES) {
        this.stream.destroy(new Error('A message is too long'));
      }
    });
    this.#webSocket.on('message', (message: Buffer) => {
      unfinishedBytes = 0;
      if (!this.stream.destroyed) handlers.onData(owned(message));
    });
    this.#webSocket.resume();
  }
}

export const nodeWebSocket: Transport = {
  async listen(address, onSocket, options = {}) {
    const { tls, handshakeTimeoutMs = DEFAULT_HANDSHAKE_TIMEOUT_MS } = options;
    const acceptTls = tls && createTlsAcceptor(tls);
    const { maxHandshakes = nodeOpenFileShares().peerHandshakes } = options;
    const handshakes = new Handshakes(maxHandshakes, handshakeTimeoutMs);
    const whenUpgraded = new WeakMap<net.Socket, () => void>();
    const { WebSocketServer } = load('ws') as typeof Ws;
    const upgrader = new WebSocketServer({ ...OPTIONS, noServer: true, clientTracking: false });
    const server = (load('node:http') as typeof http).createServer((_request, response) => {
      response.writeHead(426, { connection: 'close' }).end();
    });
    server.on('upgrade', (request, stream: net.Socket, head) => {
      // Only browsers send an origin, and no web page has any business here.
      if (request.headers.origin !== undefined) stream.destroy();
      else
        upgrader.handleUpgrade(request, stream, head, (webSocket) => {
          whenUpgraded.get(stream)?.();
          onSocket(new WebSocketConnection(webSocket, stream, false));
        });
    });
    const accept = (accepted: net.Socket): void => {
      const finish = handshakes.begin(accepted);
      const serve = (stream: net.Socket): void => {
        whenUpgraded.set(stream, finish);
        server.emit('connection', stream);
      };
      if (acceptTls) acceptTls(accepted).then(({ stream }) => serve(stream), finish);
      else serve(accepted);
    };
    return bind(net.createServer({ allowHalfOpen: !tls }, accept), address);
  },

  connect: (address, timeoutMs, { tls, certifiedHost = address.host } = {}) =>
    new Promise((resolve, reject) => {
      const { WebSocket } = load('ws') as typeof Ws;
      const gatherer = new FrameGatherer(serverFrameSizer());
      const webSocket = new WebSocket(`${tls ? 'wss' : 'ws'}://${formatAddress(address)}/`, {
        ...OPTIONS,
        lookup: nodeLookup,
        ...(tls
          ? tlsConnectOptions({ ...address, host: certifiedHost }, tls)
          : { createConnection: () => connectWithFrameReads({ ...address, lookup: nodeLookup }, gatherer) }),
      });
      const timer = setTimeout(() => {
        reject(timedOut(address));
        webSocket.terminate();
      }, timeoutMs);
      webSocket.on('error', (error) => {
        clearTimeout(timer);
        reject(
          tls
            ? toTlsError(error, `Connecting to ${formatAddress(address)} over TLS failed`)
            : toNetworkError(error),
        );
      });
      webSocket.once('upgrade', ({ socket }) => {
        webSocket.once('open', () => {
          clearTimeout(timer);
          resolve(new WebSocketConnection(webSocket, socket, true, gatherer));
        });
      });
    }),
};
