import type { TracedRequest } from '@odradek/cluster';
import type { ClientView, TrafficCounts, TrafficSample } from '../trace-messages.ts';
import { failureOf } from './request-views.ts';

export const SPAN_SECONDS = 60;
/** Some applications give each connection an id of its own. */
export const MAX_CLIENTS = 1000;
const NOTHING: TrafficCounts = { requests: 0, failures: 0, written: 0, read: 0 };

interface Client {
  /** By the second in which the requests ended. */
  readonly seconds: Map<number, TrafficCounts>;
  lastFailure: string | null;
}

const add = (left: TrafficCounts, right: TrafficCounts = NOTHING): TrafficCounts => ({
  requests: left.requests + right.requests,
  failures: left.failures + right.failures,
  written: left.written + right.written,
  read: left.read + right.read,
});

/** Records count as the client saw them: not if it got an error for their partition, or no answer. */
function countsOf(request: TracedRequest): TrafficCounts {
  const { api, outcome, partitions } = request;
  const isDelivered = outcome === 'answered' || outcome === 'unacknowledged';
  let records = 0;
  for (const { error, recordCount, offset = 0, endOffset = offset } of isDelivered ? partitions : [])
    if (error === undefined) records += recordCount ?? Math.max(endOffset - offset, 0);
  return {
    requests: 1,
    failures: Number(failureOf(request) !== null),
    written: api === 'Produce' ? records : 0,
    read: api === 'Fetch' ? records : 0,
  };
}

/** Each client's last minute. It has no clock: each call brings the time. */
export class TrafficCounter {
  readonly #clients = new Map<string, Client>();
  #uncountedSecond = -Infinity;
  #nowSecond = 0;

  /** Whether there were more clients than it keeps. */
  get isIncomplete(): boolean {
    return this.#uncountedSecond >= this.#firstSecond;
  }

  get clients(): ClientView[] {
    return [...this.#clients].map(([clientId, { seconds, lastFailure }]) => {
      const counts = [...seconds.values()].reduce(add, NOTHING);
      return { clientId, ...counts, lastFailure: counts.failures > 0 ? lastFailure : null };
    });
  }

  count(requests: readonly TracedRequest[], nowMs: number): void {
    this.#nowSecond = Math.floor(nowMs / 1000);
    for (const [clientId, { seconds }] of this.#clients) {
      for (const second of seconds.keys()) if (second < this.#firstSecond) seconds.delete(second);
      if (seconds.size === 0) this.#clients.delete(clientId);
    }
    for (const request of requests) {
      const second = Math.floor((request.timeMs + request.durationMs) / 1000);
      if (second >= this.#firstSecond) this.#countOne(request, second);
    }
  }

  /** Of one client, or of all. The second that is under way is left out, since it would look like a drop. */
  samples(clientId: string | undefined): TrafficSample[] {
    const chosen = [...this.#clients].filter(([id]) => id === (clientId ?? id));
    return Array.from({ length: SPAN_SECONDS }, (_, index) => {
      const second = this.#firstSecond + index;
      const counts = chosen.reduce((sum, [, { seconds }]) => add(sum, seconds.get(second)), NOTHING);
      return { atMs: (second + 1) * 1000, ...counts };
    });
  }

  get #firstSecond(): number {
    return this.#nowSecond - SPAN_SECONDS;
  }

  #countOne(request: TracedRequest, second: number): void {
    const known = this.#clients.get(request.clientId);
    if (!known && this.#clients.size >= MAX_CLIENTS) {
      this.#uncountedSecond = Math.max(this.#uncountedSecond, second);
      return;
    }
    const client: Client = known ?? { seconds: new Map(), lastFailure: null };
    client.seconds.set(second, add(countsOf(request), client.seconds.get(second)));
    client.lastFailure = failureOf(request) ?? client.lastFailure;
    this.#clients.set(request.clientId, client);
  }
}
