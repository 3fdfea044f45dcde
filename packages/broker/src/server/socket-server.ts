import {
  type Address,
  type Listener,
  type Platform,
  repeat,
  type Socket,
  type Timer,
} from '@odradek/platform';
import type { LiveConfig } from '../config/live-config.ts';
import { ClientConnection, type ConnectionServices } from './client-connection.ts';
import type { RequestDispatcher } from './request-dispatcher.ts';
import { TurnScheduler } from './turn-scheduler.ts';

const MIN_IDLE_CHECK_MS = 100;
const MAX_IDLE_CHECK_MS = 30_000;

/** The client listeners and their connections. */
export class SocketServer {
  readonly #platform: Platform;
  readonly #config: LiveConfig;
  readonly #listeners: Listener[] = [];
  readonly #connections = new Set<ClientConnection>();
  readonly #countByHost = new Map<string, number>();
  #services: ConnectionServices | undefined;
  #idleCheck: Timer | undefined;

  constructor(platform: Platform, config: LiveConfig) {
    this.#platform = platform;
    this.#config = config;
    platform.metrics.gauge(
      { name: 'kafka_server_socket_server_metrics_connection_count', help: 'Open client connections.' },
      () => this.#connections.size,
    );
  }

  /** Returns the address that was bound. */
  async listen(name: string, address: Address): Promise<Address> {
    const listener = await this.#platform.network.tcp.listen(address, (socket) => this.#accept(socket, name));
    this.#listeners.push(listener);
    return listener.address;
  }

  /** Until this call clients are hung up on, which sends them to another broker. */
  serve(dispatcher: RequestDispatcher): void {
    const platform = this.#platform;
    const maxRequestBytes = this.#config.get('socket.request.max.bytes');
    this.#services = { platform, dispatcher, turns: new TurnScheduler(platform.clock), maxRequestBytes };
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
    const isFull =
      this.#connections.size >= this.#config.get('max.connections') ||
      (this.#countByHost.get(host) ?? 0) >= this.#config.get('max.connections.per.ip');
    if (isFull)
      this.#platform.logger.warn(
        { client: host },
        'Refusing a connection: max.connections or max.connections.per.ip is reached',
      );
    if (isFull || !this.#services) {
      socket.destroy();
      return;
    }

    const connection = new ClientConnection(this.#services, socket, listenerName);
    this.#connections.add(connection);
    this.#count(host, 1);
    connection.onClose(() => {
      this.#connections.delete(connection);
      this.#count(host, -1);
    });
  }

  #count(host: string, change: number): void {
    const count = (this.#countByHost.get(host) ?? 0) + change;
    if (count > 0) this.#countByHost.set(host, count);
    else this.#countByHost.delete(host);
  }

  #closeIdle(maxIdleMs: number): void {
    const idleSinceMs = this.#platform.clock.monotonicMs() - maxIdleMs;
    for (const connection of this.#connections) {
      if (connection.isIdleSince(idleSinceMs)) connection.close();
    }
  }
}
