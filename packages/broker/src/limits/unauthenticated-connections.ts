import { type Clock, shareOpenFiles, type Timer } from '@odradek/platform';
import type { LiveConfig } from '../config/live-config.ts';
import type { Limit } from './limit-reporter.ts';

export interface UnauthenticatedConnection {
  readonly clientHost: string;
  readonly isAuthenticated: boolean;
  drop(limit: Limit, reason: string): void;
}

/** Bounds, in number and in time, the connections that are still in a TLS handshake or a SASL exchange. */
export class UnauthenticatedConnections {
  readonly #clock: Clock;
  readonly #config: Pick<LiveConfig, 'get'>;
  /** They must leave room for the next client, which is one of them only until it has logged in. */
  readonly #maxByOpenFiles: number;
  /** Each host's connections with their deadlines, oldest first. */
  readonly #byHost = new Map<string, Map<UnauthenticatedConnection, Timer>>();
  #count = 0;

  constructor(clock: Clock, config: Pick<LiveConfig, 'get'>, openFiles = Infinity) {
    this.#maxByOpenFiles = Math.ceil(shareOpenFiles(openFiles).clientConnections / 2);
    this.#clock = clock;
    this.#config = config;
  }

  /** At the limit an old connection makes room, since refusing the new one would let silent ones shut everyone out. */
  add(connection: UnauthenticatedConnection): void {
    const max = Math.min(this.#config.get('max.unauthenticated.connections'), this.#maxByOpenFiles);
    const oldest = this.#count >= max ? this.#oldestOfBusiestHost() : undefined;
    if (oldest)
      this.#drop(oldest, 'max.unauthenticated.connections', `it is among ${max} that have not authenticated`);

    const timeoutMs = this.#config.get('connections.max.unauthenticated.ms');
    const deadline = this.#clock.schedule(timeoutMs, () =>
      this.#drop(
        connection,
        'connections.max.unauthenticated.ms',
        `it did not authenticate in ${timeoutMs} ms`,
      ),
    );
    const ofHost = this.#byHost.get(connection.clientHost) ?? new Map<UnauthenticatedConnection, Timer>();
    this.#byHost.set(connection.clientHost, ofHost.set(connection, deadline));
    this.#count++;
  }

  /** Harmless for a connection that is not here. */
  remove(connection: UnauthenticatedConnection): void {
    const ofHost = this.#byHost.get(connection.clientHost);
    ofHost?.get(connection)?.cancel();
    if (!ofHost?.delete(connection)) return;
    this.#count--;
    if (ofHost.size === 0) this.#byHost.delete(connection.clientHost);
  }

  #drop(connection: UnauthenticatedConnection, limit: Limit, reason: string): void {
    this.remove(connection);
    // Nothing tells of the end of a TLS handshake until the first request comes.
    if (!connection.isAuthenticated) connection.drop(limit, reason);
  }

  #oldestOfBusiestHost(): UnauthenticatedConnection | undefined {
    let busiest: Map<UnauthenticatedConnection, Timer> | undefined;
    for (const ofHost of this.#byHost.values()) if (ofHost.size > (busiest?.size ?? 0)) busiest = ofHost;
    return busiest?.keys().next().value;
  }
}
