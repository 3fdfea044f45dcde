import type net from 'node:net';
import { toError } from '../errors.ts';
import { type Address, NetworkError, type Socket, type SocketHandlers } from '../network.ts';
import type { TlsPeer } from '../security/tls-options.ts';
import type { TlsAcceptor } from './tls.ts';

/** A TLS socket from the moment of its accept. The peer speaks first, so there is nothing to write until then. */
export class AcceptedTlsSocket implements Socket {
  readonly remoteAddress: Address;
  tlsPeer: TlsPeer | undefined;
  readonly #stream: net.Socket;
  readonly #listener: TlsListenerParts;
  /** Over the bare stream until the handshake is done. */
  #socket: Socket;
  #isPaused = false;

  constructor(stream: net.Socket, listener: TlsListenerParts) {
    this.#stream = stream;
    this.#listener = listener;
    this.#socket = listener.wrap(stream);
    this.remoteAddress = this.#socket.remoteAddress;
  }

  get unsentBytes(): number | undefined {
    return this.#socket.unsentBytes;
  }

  start(handlers: SocketHandlers): void {
    const { accept, wrap, handshakeTimeoutMs } = this.#listener;
    let timeout: Error | undefined;
    const deadline = setTimeout(() => {
      timeout = new NetworkError('ETIMEDOUT', `The TLS handshake took more than ${handshakeTimeoutMs} ms`);
      this.destroy();
    }, handshakeTimeoutMs).unref();
    accept(this.#stream).then(
      ({ stream, peer }) => {
        clearTimeout(deadline);
        this.tlsPeer = peer;
        this.#socket = wrap(stream);
        this.#socket.start(handlers);
        if (this.#isPaused) this.#socket.pause();
      },
      (error: unknown) => {
        clearTimeout(deadline);
        handlers.onClose(timeout ?? toError(error));
      },
    );
  }

  write(parts: readonly Uint8Array[]): boolean {
    return this.tlsPeer ? this.#socket.write(parts) : true;
  }

  pause(): void {
    this.#isPaused = true;
    if (this.tlsPeer) this.#socket.pause();
  }

  resume(): void {
    this.#isPaused = false;
    if (this.tlsPeer) this.#socket.resume();
  }

  close(): void {
    if (this.tlsPeer) this.#socket.close();
    else this.destroy();
  }

  destroy(): void {
    this.#socket.destroy();
  }
}

interface TlsListenerParts {
  readonly accept: TlsAcceptor;
  readonly wrap: (stream: net.Socket) => Socket;
  readonly handshakeTimeoutMs: number;
}
