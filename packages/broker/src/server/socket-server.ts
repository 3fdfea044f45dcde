import {
  type Address,
  type Listener,
  type Platform,
  repeat,
  type Socket,
  type Timer,
  type TlsServerOptions,
} from '@odradek/platform';
import type { LiveConfig } from '../config/live-config.ts';
import { type ClientLimits, createClientLimits } from '../limits/client-limits.ts';
import { ConnectionQuotas, type Refusal } from '../limits/connection-quotas.ts';
import { UnauthenticatedConnections } from '../limits/unauthenticated-connections.ts';
import type { ClientQuotas } from '../quotas/client-quotas.ts';
import type { Authenticator } from '../security/authenticator.ts';
import { ClientConnection, type ConnectionServices } from './client-connection.ts';
import type { RequestDispatcher } from './request-dispatcher.ts';
import { TurnScheduler } from './turn-scheduler.ts';

const MIN_IDLE_CHECK_MS = 100;
const MAX_IDLE_CHECK_MS = 30_000;
const OVER_QUOTA: Refusal = { limit: 'connection_creation_rate', reason: 'its address is over its quota' };

/** The client listeners and their connections. */
export class SocketServer {
  readonly limits: ClientLimits;
  readonly #platform: Platform;
  readonly #config: LiveConfig;
  readonly #listeners: Listener[] = [];
  readonly #connections = new Set<ClientConnection>();
  readonly #quotas: ConnectionQuotas;
  readonly #unauthenticated: UnauthenticatedConnections;
  #services: ConnectionServices | undefined;
  #clientQuotas: ClientQuotas | undefined;
  #idleCheck: Timer | undefined;

  constructor(platform: Platform, config: LiveConfig) {
    this.#platform = platform;
    this.#config = config;
    this.limits = createClientLimits(platform, config);
    const openFiles = platform.capacity?.openFiles ?? Infinity;
    this.#quotas = new ConnectionQuotas(platform, config, openFiles);
    this.#unauthenticated = new UnauthenticatedConnections(platform.clock, config, openFiles);
    platform.metrics.gauge(
      { name: 'kafka_server_socket_server_metrics_connection_count', help: 'Open client connections.' },
      () => this.#connections.size,
    );
  }

  /** Returns the address that was bound. */
  async listen(name: string, address: Address, tls?: TlsServerOptions): Promise<Address> {
    const listener = await this.#platform.network.tcp.listen(
      address,
      (socket) => this.#accept(socket, name),
      { tls },
    );
    this.#listeners.push(listener);
    return listener.address;
  }

  /** Until this call clients are hung up on, which sends them to another broker. */
  serve(dispatcher: RequestDispatcher, clientQuotas: ClientQuotas, authenticator?: Authenticator): void {
    const platform = this.#platform;
    const turns = new TurnScheduler(platform.clock);
    this.#clientQuotas = clientQuotas;
    this.#services = {
      platform,
      dispatcher,
      authenticator,
      turns,
      limits: this.limits,
      unauthenticated: this.#unauthenticated,
    };
    const maxIdleMs = this.#config.get('connections.max.idle.ms');
    if (maxIdleMs < 0) return;
    const intervalMs = Math.min(Math.max(maxIdleMs / 2, MIN_IDLE_CHECK_MS), MAX_IDLE_CHECK_MS);
    this.#idleCheck = repeat(platform.clock, intervalMs, () => this.#closeIdle(maxIdleMs));
  }

  close(): void {
    this.#services = undefined;
    this.#idleCheck?.cancel();
    for (const listener of this.#listeners.splice(0)) listener.close();
    for (const connection of this.#connections) connection.close();
  }

  #accept(socket: Socket, listenerName: string): void {
    const { host } = socket.remoteAddress;
    const refusal =
      this.#services && (this.#clientQuotas?.admitsConnection(host) ? this.#quotas.admit(host) : OVER_QUOTA);
    if (refusal) this.limits.reporter.report(refusal.limit, host, `Refusing a connection: ${refusal.reason}`);
    if (refusal || !this.#services) {
      socket.destroy();
      return;
    }

    const connection = new ClientConnection(this.#services, socket, listenerName);
    this.#connections.add(connection);
    connection.onClose(() => {
      this.#connections.delete(connection);
      this.#quotas.release(host);
    });
  }

  #closeIdle(maxIdleMs: number): void {
    const idleSinceMs = this.#platform.clock.monotonicMs() - maxIdleMs;
    for (const connection of this.#connections) {
      if (!connection.isIdleSince(idleSinceMs)) continue;
      this.limits.reporter.count('connections.max.idle.ms');
      connection.close();
    }
  }
}
