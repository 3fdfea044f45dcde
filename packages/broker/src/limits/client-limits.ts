import type { Platform } from '@odradek/platform';
import type { LiveConfig } from '../config/live-config.ts';
import { Budget } from './budget.ts';
import { LimitReporter } from './limit-reporter.ts';

/** An entry takes several hundred bytes while it is decoded and answered, and requests may have half the heap. */
const HEAP_BYTES_PER_ENTRY = 2048;
/** Far more than logins need, at a few kilobytes each. */
const UNAUTHENTICATED_BYTES = 32 * 1024 * 1024;

/** What all the client connections of a broker are held to. */
export interface ClientLimits {
  readonly reporter: LimitReporter;
  readonly maxRequestBytes: number;
  readonly maxUnauthenticatedRequestBytes: number;
  readonly maxRequestEntries: number;
  /** Requests, from their first byte until they are answered. */
  readonly requestBytes: Budget;
  /** The topics, partitions and the like in those requests, which are objects on the heap. */
  readonly requestEntries: Budget;
  /** Responses, from the reading of their records until the kernel has taken them. */
  readonly responseBytes: Budget;
  /** Stands in for both budgets of bytes until a client has logged in, so that strangers displace only strangers. */
  readonly unauthenticatedBytes: Budget;
}

export function createClientLimits(
  platform: Pick<Platform, 'clock' | 'logger' | 'metrics' | 'capacity'>,
  config: Pick<LiveConfig, 'get'>,
): ClientLimits {
  const { clock, metrics, capacity } = platform;
  const maxRequestBytes = config.get('socket.request.max.bytes');
  const maxUnauthenticatedRequestBytes = Math.min(
    config.get('sasl.server.max.receive.size'),
    maxRequestBytes,
  );
  /** A budget always has room for the largest message, and for the next one behind it. */
  const budgetOf = (setting: number, messageBytes: number): Budget =>
    new Budget(clock, setting > 0 ? Math.max(setting, 2 * messageBytes) : Infinity);
  const requestBytes = budgetOf(config.get('queued.max.request.bytes'), maxRequestBytes);
  const responseBytes = budgetOf(config.get('queued.max.response.bytes'), config.get('fetch.max.bytes'));
  const requestEntries = new Budget(
    clock,
    Math.floor((capacity?.heapBytes ?? Infinity) / HEAP_BYTES_PER_ENTRY),
  );

  metrics.gauge(
    {
      name: 'odradek_queued_bytes',
      help: 'What clients hold of queued.max.request.bytes and queued.max.response.bytes.',
      labelNames: ['queue'],
    },
    () => [
      { labels: { queue: 'request' }, value: requestBytes.used },
      { labels: { queue: 'response' }, value: responseBytes.used },
    ],
  );
  return {
    reporter: new LimitReporter(platform),
    maxRequestBytes,
    maxUnauthenticatedRequestBytes,
    maxRequestEntries: Math.min(config.get('request.max.entries'), requestEntries.limit),
    requestBytes,
    requestEntries,
    responseBytes,
    unauthenticatedBytes: budgetOf(UNAUTHENTICATED_BYTES, maxUnauthenticatedRequestBytes),
  };
}
