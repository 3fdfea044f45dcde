import { type Clock, type Logger, parseAddress, shareOpenFiles } from '@odradek/platform';
import type { LiveConfig } from '../config/live-config.ts';
import { splitList } from '../config/value-types.ts';
import type { Limit } from './limit-reporter.ts';

const RATE_WINDOW_MS = 1000;

export interface Refusal {
  readonly limit: Limit;
  readonly reason: string;
}

/** Decides whether there is room for one more client connection. */
export class ConnectionQuotas {
  readonly #clock: Clock;
  readonly #logger: Logger;
  readonly #config: Pick<LiveConfig, 'get'>;
  readonly #maxByOpenFiles: number;
  readonly #countByHost = new Map<string, number>();
  #count = 0;
  /** Those admitted in this window. The broker's rate bounds the size of the map. */
  readonly #recentByHost = new Map<string, number>();
  #recentCount = 0;
  #windowEndsAtMs = -Infinity;
  #overrides = { text: '', maxByHost: new Map<string, number>() };

  constructor(
    { clock, logger }: { readonly clock: Clock; readonly logger: Logger },
    config: Pick<LiveConfig, 'get'>,
    openFiles: number,
  ) {
    this.#clock = clock;
    this.#logger = logger;
    this.#config = config;
    this.#maxByOpenFiles = shareOpenFiles(openFiles).clientConnections;
  }

  /** Counts the connection until `release`, unless it is refused. */
  admit(host: string): Refusal | undefined {
    const refusal = this.#checkCounts(host) ?? this.#checkRates(host);
    if (refusal) return refusal;
    this.#count++;
    this.#recentCount++;
    add(this.#countByHost, host, 1);
    add(this.#recentByHost, host, 1);
    return undefined;
  }

  release(host: string): void {
    this.#count--;
    add(this.#countByHost, host, -1);
  }

  #checkCounts(host: string): Refusal | undefined {
    if (this.#count >= this.#maxByOpenFiles) {
      const reason = `the limit on open files (ulimit -n) leaves room for ${this.#maxByOpenFiles} connections`;
      return { limit: 'max.connections', reason };
    }
    return (
      this.#check('max.connections', this.#count) ??
      this.#check('max.connections.per.ip', this.#countByHost.get(host), this.#overrideFor(host))
    );
  }

  #checkRates(host: string): Refusal | undefined {
    const nowMs = this.#clock.monotonicMs();
    if (nowMs >= this.#windowEndsAtMs) {
      this.#windowEndsAtMs = nowMs + RATE_WINDOW_MS;
      this.#recentCount = 0;
      this.#recentByHost.clear();
    }
    return (
      this.#check('max.connection.creation.rate.per.ip', this.#recentByHost.get(host)) ??
      this.#check('max.connection.creation.rate', this.#recentCount)
    );
  }

  #check(
    limit: Extract<Limit, `max.connection${string}`>,
    count = 0,
    max = this.#config.get(limit),
  ): Refusal | undefined {
    return count < max ? undefined : { limit, reason: `${limit} is ${max}` };
  }

  #overrideFor(host: string): number | undefined {
    const text = this.#config.get('max.connections.per.ip.overrides');
    if (text !== this.#overrides.text) this.#overrides = { text, maxByHost: this.#parseOverrides(text) };
    return this.#overrides.maxByHost.get(host);
  }

  /** Host names are not resolved. A file written for Kafka may hold some, so they do not stop the broker. */
  #parseOverrides(text: string): Map<string, number> {
    const maxByHost = new Map<string, number>();
    for (const item of splitList(text)) {
      const [, name = '', max] = /^(.+):(\d+)$/.exec(item) ?? [];
      const host = parseAddress(`${name}:0`)?.host ?? name;
      if (host === 'localhost') maxByHost.set('127.0.0.1', Number(max)).set('::1', Number(max));
      else if (/^[\d.]+$|:/.test(host)) maxByHost.set(host, Number(max));
      else
        this.#logger.warn(`Ignoring "${item}" in max.connections.per.ip.overrides: it must be ADDRESS:COUNT`);
    }
    return maxByHost;
  }
}

function add(counts: Map<string, number>, host: string, change: number): void {
  const count = (counts.get(host) ?? 0) + change;
  if (count > 0) counts.set(host, count);
  else counts.delete(host);
}
