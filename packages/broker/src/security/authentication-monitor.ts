import { type Address, formatAddress, type Platform, ThrottledLog } from '@odradek/platform';

const EVENTS = {
  successful_authentication_total: 'Connections that have authenticated.',
  failed_authentication_total: 'Connections that failed their TLS handshake or their login.',
  successful_reauthentication_total: 'Logins that renewed a session.',
  failed_reauthentication_total: 'Logins that failed to renew a session.',
  expired_connections_killed_count:
    'Connections that were closed for a request after the end of their session.',
};

export type AuthenticationEvent = keyof typeof EVENTS;

/** What one connection tells the monitor. */
export interface AuthenticationReporter {
  count(event: AuthenticationEvent): void;
  /** Counts it, and logs why. */
  fail(event: AuthenticationEvent, reason: string, user?: string): void;
}

/** The metrics and the log of authentication. */
export class AuthenticationMonitor {
  /** By listener, then event. */
  readonly #counts = new Map<string, Partial<Record<AuthenticationEvent, number>>>();
  readonly #log: ThrottledLog;

  constructor(platform: Pick<Platform, 'clock' | 'logger' | 'metrics'>, listenerNames: readonly string[]) {
    this.#log = new ThrottledLog(platform);
    for (const [event, help] of Object.entries(EVENTS) as [AuthenticationEvent, string][]) {
      platform.metrics.counter(
        { name: `kafka_server_socket_server_metrics_${event}`, help, labelNames: ['listener'] },
        () =>
          listenerNames.map((listener) => ({
            labels: { listener },
            value: this.#counts.get(listener)?.[event] ?? 0,
          })),
      );
    }
  }

  reporterFor(listener: string, client: Address): AuthenticationReporter {
    const counts = this.#counts.get(listener) ?? {};
    this.#counts.set(listener, counts);
    const count = (event: AuthenticationEvent): void => {
      counts[event] = (counts[event] ?? 0) + 1;
    };
    return {
      count,
      fail: (event, reason, user) => {
        count(event);
        this.#log.warn({ listener, client: formatAddress(client), user }, `Failed authentication: ${reason}`);
      },
    };
  }
}
