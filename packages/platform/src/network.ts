import type { TlsClientOptions, TlsPeer, TlsServerOptions, TlsStores } from './security/tls-options.ts';

export interface Address {
  readonly host: string;
  readonly port: number;
  /** For a name that may stand for several servers: each turn dials another of its addresses first. */
  readonly turn?: number;
}

export function formatAddress({ host, port }: Address): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

/** Parses `host:port` or `[v6]:port`. The host may be empty. Undefined if the text is neither. */
export function parseAddress(text: string): Address | undefined {
  const match = /^(?:\[([0-9a-zA-Z:.%]+)\]|([\w.-]*)):(\d{1,5})$/.exec(text.trim());
  const port = Number(match?.[3]);
  return match && port <= 65535 ? { host: match[1] ?? match[2] ?? '', port } : undefined;
}

export class NetworkError extends Error {
  override readonly name = 'NetworkError';
  /** The system's name for it, such as ECONNREFUSED, ETIMEDOUT or EADDRINUSE; or ETLS. */
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export interface SocketHandlers {
  /** The receiver owns `data`. On a WebSocket it is one whole message; on TCP, any part of the stream. */
  onData(data: Buffer): void;
  /** Called once, however the socket ended, and never from inside `close` or `destroy`. */
  onClose(error?: Error): void;
  /** The queue has emptied after a `write` that returned false. */
  onDrain?(): void;
  /** On a WebSocket, about the most that the next message may hold. A longer one closes the socket. */
  maxMessageBytes?(): number;
}

export interface Socket {
  readonly remoteAddress: Address;
  /** Set on an accepted TLS socket once its handshake is done, which is before any data is delivered. */
  readonly tlsPeer?: TlsPeer | undefined;
  /** Written, and not yet taken by the kernel. */
  readonly unsentBytes?: number | undefined;
  /** Nothing is delivered before this call. */
  start(handlers: SocketHandlers): void;
  /**
   * Queues the parts, which must not change afterwards; on a WebSocket they form one message.
   * Returns false when the queue is long: the sender should wait for `onDrain`. Ignored once closed.
   */
  write(parts: readonly Uint8Array[]): boolean;
  pause(): void;
  resume(): void;
  /** Closes after sending what is queued. */
  close(): void;
  destroy(): void;
}

export interface Listener {
  /** With the port that was chosen, if 0 was asked for. */
  readonly address: Address;
  /** Stops accepting. Sockets already accepted stay open. */
  close(): void;
}

export interface ListenOptions {
  readonly tls?: TlsServerOptions | undefined;
  /** For the TLS handshake and the WebSocket upgrade together. Default 10 s. */
  readonly handshakeTimeoutMs?: number;
  /** WebSockets that are accepted and not yet upgraded. One more drops the oldest. Default 1024. */
  readonly maxHandshakes?: number;
}

export interface ConnectOptions {
  readonly tls?: TlsClientOptions | undefined;
  /** The host that a WebSocket server's certificate must name, if it is not the one dialled. */
  readonly certifiedHost?: string | undefined;
}

export interface Transport {
  /**
   * A TCP socket is handed over before its TLS handshake, which `start` begins, so that it can be counted or
   * refused at no cost. A WebSocket is handed over after its upgrade.
   */
  listen(address: Address, onSocket: (socket: Socket) => void, options?: ListenOptions): Promise<Listener>;
  /** The timeout covers the handshakes too. */
  connect(address: Address, timeoutMs: number, options?: ConnectOptions): Promise<Socket>;
}

export interface HttpRequest {
  readonly path: string;
  /** From `Authorization: Bearer`. */
  readonly token: string | undefined;
}

export interface HttpResponse {
  readonly status: number;
  readonly contentType: string;
  readonly body: string;
}

export interface HttpGetOptions {
  /** For the whole exchange. */
  readonly timeoutMs: number;
  readonly maxBytes: number;
  readonly tls?: TlsStores | undefined;
}

/** Failures are NetworkErrors. */
export interface Network {
  readonly tcp: Transport;
  readonly webSocket: Transport;
  /** Serves GET requests. */
  serveHttp(address: Address, respond: (request: HttpRequest) => Promise<HttpResponse>): Promise<Listener>;
  /** Follows no redirect. */
  getHttp(url: URL, options: HttpGetOptions): Promise<Pick<HttpResponse, 'status' | 'body'>>;
  hostname(): string;
}
