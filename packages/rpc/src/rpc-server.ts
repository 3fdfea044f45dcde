import assert from 'node:assert/strict';
import {
  type Address,
  formatAddress,
  type Listener,
  type Socket,
  type ThreadPlatform,
} from '@odradek/platform';
import type { PeerCredentials } from './handshake.ts';
import { RpcError } from './method.ts';
import { RpcConnection } from './rpc-connection.ts';

const HANDSHAKE_TIMEOUT_MS = 10_000;
const MAX_UNPROVEN_SOCKETS = 512;

interface Service {
  readonly credentials: PeerCredentials;
  readonly onConnection: (connection: RpcConnection) => void;
}

/** Binds first and serves later, since a taken port must show before the secret is known. */
export class RpcServer {
  readonly #platform: ThreadPlatform;
  readonly #unproven = new Set<Socket>();
  readonly #connections = new Set<RpcConnection>();
  #listener: Listener | undefined;
  #service: Service | undefined;

  static async listen(platform: ThreadPlatform, address: Address): Promise<RpcServer> {
    const server = new RpcServer(platform);
    server.#listener = await platform.network.webSocket.listen(
      address,
      (socket) => void server.#accept(socket),
    );
    return server;
  }

  private constructor(platform: ThreadPlatform) {
    this.#platform = platform;
  }

  get address(): Address {
    assert(this.#listener);
    return this.#listener.address;
  }

  /** Until this call, peers are hung up on. `onConnection` registers the handlers. */
  serve(credentials: PeerCredentials, onConnection: (connection: RpcConnection) => void): void {
    this.#service = { credentials, onConnection };
  }

  close(): void {
    this.#service = undefined;
    this.#listener?.close();
    for (const socket of this.#unproven) socket.destroy();
    for (const connection of this.#connections) connection.close();
  }

  async #accept(socket: Socket): Promise<void> {
    const service = this.#service;
    if (!service || this.#unproven.size >= MAX_UNPROVEN_SOCKETS) {
      socket.destroy();
      return;
    }
    const connection = await this.#authenticate(socket, service.credentials);
    if (!connection) return;
    if (!this.#service) {
      connection.close();
      return;
    }
    this.#connections.add(connection);
    connection.onClose(() => this.#connections.delete(connection));
    service.onConnection(connection);
  }

  async #authenticate(socket: Socket, credentials: PeerCredentials): Promise<RpcConnection | undefined> {
    this.#unproven.add(socket);
    try {
      return await RpcConnection.establish(
        this.#platform,
        socket,
        'acceptor',
        credentials,
        HANDSHAKE_TIMEOUT_MS,
      );
    } catch (error) {
      if (!(error instanceof RpcError)) throw error;
      const level = error.failure === 'refused' ? 'warn' : 'debug';
      this.#platform.logger[level]({ peer: formatAddress(socket.remoteAddress) }, error.message);
      return undefined;
    } finally {
      this.#unproven.delete(socket);
    }
  }
}
