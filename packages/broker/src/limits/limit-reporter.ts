import { type Platform, ThrottledLog } from '@odradek/platform';

/** Each is named after its setting, where it has one. */
const LIMITS = [
  'max.connections',
  'max.connections.per.ip',
  'max.connection.creation.rate',
  'max.connection.creation.rate.per.ip',
  'connection_creation_rate',
  'max.unauthenticated.connections',
  'connections.max.unauthenticated.ms',
  'connections.max.idle.ms',
  'socket.request.max.bytes',
  'sasl.server.max.receive.size',
  'request.max.entries',
  'queued.max.request.bytes',
  'queued.max.response.bytes',
  'queued.entries',
  'queued.unauthenticated.bytes',
  'message.max.decompressed.bytes',
  'malformed.request',
] as const;

export type Limit = (typeof LIMITS)[number];

/** Counts every time that a client meets a limit, and logs some of them. */
export class LimitReporter {
  readonly #records: ReadonlyMap<Limit, { count: number; readonly log: ThrottledLog }>;

  constructor(platform: Pick<Platform, 'clock' | 'logger' | 'metrics'>) {
    this.#records = new Map(LIMITS.map((limit) => [limit, { count: 0, log: new ThrottledLog(platform) }]));
    platform.metrics.counter(
      {
        name: 'odradek_limit_refusals_total',
        help: 'Connections closed and batches refused, by the limit that they met.',
        labelNames: ['limit'],
      },
      () => Array.from(this.#records, ([limit, { count }]) => ({ labels: { limit }, value: count })),
    );
  }

  /** For what is routine, and not worth a line. */
  count(limit: Limit): void {
    const record = this.#records.get(limit);
    if (record) record.count++;
  }

  report(limit: Limit, client: string, message: string): void {
    this.count(limit);
    this.#records.get(limit)?.log.warn({ client, limit }, message);
  }
}
