import type { Call, OutputOf } from '@odradek/cluster';
import type { TrafficView } from '../trace-messages.ts';
import { traceLacks } from './trace-coverage.ts';
import { MAX_CLIENTS, SPAN_SECONDS, TrafficCounter } from './traffic-counter.ts';

const MAX_SHOWN_CLIENTS = 20;
const SPAN_MS = SPAN_SECONDS * 1000;

/** Follows the trace for as long as a page asks. The trace remembers, so the first answer has the last minute too. */
export class ClientTraffic {
  readonly #operate: Call;
  readonly #counter = new TrafficCounter();
  #cursor: number | undefined;
  #reading: Promise<void> | undefined;
  #status: Pick<OutputOf<'requests'>, 'isOff' | 'gaps'> = { gaps: [] };
  /** The trace dropped requests from before this time, unread. */
  #completeSinceMs = 0;

  constructor(operate: Call) {
    this.#operate = operate;
  }

  async view(clientId: string | undefined): Promise<TrafficView> {
    await (this.#reading ??= this.#catchUp().finally(() => (this.#reading = undefined)));
    const sinceMs = Date.now() - SPAN_MS;
    const clients = this.#counter.clients.sort((left, right) => right.requests - left.requests);
    const unread = traceLacks(this.#status, sinceMs);
    if (this.#completeSinceMs > sinceMs)
      unread.push('The trace overflowed, so the counts lack some of this minute.');
    if (this.#counter.isIncomplete) unread.push(`Only the first ${MAX_CLIENTS} client ids are counted.`);
    const isCut = clients.length > MAX_SHOWN_CLIENTS;
    return {
      coverage: {
        scope: 'The last minute of the trace, without Odradek’s own clients.',
        ageMs: 0,
        unread,
        cut: isCut ? [`The busiest ${MAX_SHOWN_CLIENTS} of ${clients.length} clients are listed.`] : [],
      },
      clients: clients
        .slice(0, MAX_SHOWN_CLIENTS)
        .sort((left, right) => left.clientId.localeCompare(right.clientId)),
      samples: this.#counter.samples(clientId).filter(({ atMs }) => atMs - 1000 >= this.#completeSinceMs),
    };
  }

  async #catchUp(): Promise<void> {
    const nowMs = Date.now();
    const { requests, cursor, dropped, gaps, isOff } = await this.#operate('requests', {
      cursor: this.#cursor,
    });
    if (dropped > 0) this.#completeSinceMs = await this.#oldestKeptMs();
    this.#cursor = cursor;
    this.#counter.count(requests, nowMs);
    // A paused broker's gap is told again and again.
    const known = new Map([...this.#status.gaps, ...gaps].map((gap) => [`${gap.broker} ${gap.timeMs}`, gap]));
    this.#status = { isOff, gaps: [...known.values()].filter(({ timeMs }) => timeMs >= nowMs - SPAN_MS) };
  }

  async #oldestKeptMs(): Promise<number> {
    const { requests } = await this.#operate('requests', { cursor: this.#cursor, ownClients: true });
    return requests[0]?.timeMs ?? Date.now();
  }
}
