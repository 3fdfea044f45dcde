import assert from 'node:assert/strict';
import {
  type Address,
  formatAddress,
  type Listener,
  shareOpenFiles,
  type Socket,
  type ThreadPlatform,
  ThrottledLog,
  type TlsServerOptions,
} from '@odradek/platform';
import type { PeerEndpoint } from './dial.ts';
import type { PeerCredentials } from './handshake.ts';
import { RpcError } from './method.ts';
import { RpcConnection } from './rpc-connection.ts';

const HANDSHAKE_TIMEOUT_MS = 10_000;

interface Service {
  readonly credentials: PeerCredentials;
  readonly onConnection: (connection: RpcConnection) => void;
}

/** Binds first and serves later, since a taken port must show before the secret is known. */
export class RpcServer {
  readonly #platform: ThreadPlatform;
  readonly #refusals: ThrottledLog;
  /** Oldest first. */
  readonly #unproven = new Set<Socket>();
  readonly #connections = new Set<RpcConnection>();
  readonly #usesTls: boolean;
  #listener: Listener | undefined;
  #service: Service | undefined;

  static async listen(
    platform: ThreadPlatform,
    address: Address,
    tls?: TlsServerOptions,
  ): Promise<RpcServer> {
    const server = new RpcServer(platform, tls !== undefined);
    server.#listener = await platform.network.webSocket.listen(
      address,
      (socket) => void server.#accept(socket),
      { tls },
    );
    return server;
  }

  private constructor(platform: ThreadPlatform, usesTls: boolean) {
    this.#platform = platform;
    this.#refusals = new ThrottledLog(platform);
    this.#usesTls = usesTls;
  }

  get address(): Address {
    assert(this.#listener);
    return this.#listener.address;
  }

  /** What to publish, for peers that reach this machine as `host`. */
  endpointAt(host: string, directHosts: readonly string[] = []): PeerEndpoint {
    return {
      host,
      port: this.address.port,
      ...(directHosts.length > 0 && { directHosts }),
      ...(this.#usesTls && { usesTls: true }),
    };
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
    if (!service) {
      socket.destroy();
      return;
    }
    if (this.#unproven.size >= shareOpenFiles(this.#platform.capacity?.openFiles).unprovenPeers)
      this.#dropOldestUnproven();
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

  /** Refusing the newest instead would let silent strangers shut the peers out. */
  #dropOldestUnproven(): void {
    const [oldest] = this.#unproven;
    assert(oldest);
    this.#unproven.delete(oldest);
    oldest.destroy();
    const peer = formatAddress(oldest.remoteAddress);
    this.#refusals.warn(
      { peer },
      `Dropping a peer: it is among ${this.#unproven.size + 1} that have not proved the secret`,
    );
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
      const fields = { peer: formatAddress(socket.remoteAddress) };
      if (error.failure === 'refused') this.#refusals.warn(fields, error.message);
      else this.#platform.logger.debug(fields, error.message);
      return undefined;
    } finally {
      this.#unproven.delete(socket);
    }
  }
}
