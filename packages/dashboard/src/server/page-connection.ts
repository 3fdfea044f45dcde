import { messageOf } from '@odradek/platform';
import type { WebSocket } from 'ws';
import type {
  Calls,
  ClusterView,
  Failover,
  LoadSample,
  PartitionView,
  Request,
  ServerMessage,
} from '../messages.ts';

const MAX_UNANSWERED = 16;
/** Beyond this a page gets no updates, and later one that covers all that it missed. */
export const BEHIND_BYTES = 256 * 1024;
/** Only replies can take the queue this far. */
export const MAX_QUEUED_BYTES = 64 * 1024 * 1024;

/** The schema library is loaded at the first request, and not while a cluster starts. */
let parsers: Promise<typeof import('./requests.ts')> | undefined;

/** All that a page is shown. The partitions and the failovers are replaced when they change. */
export interface Scene {
  readonly cluster: ClusterView;
  readonly partitions: ReadonlyMap<string, PartitionView>;
  readonly failovers: readonly Failover[];
  readonly samples: readonly LoadSample[];
}

export type Answer = (request: Request) => Promise<Calls[keyof Calls]['result']>;

/** One open page. It remembers what the page has, and sends the difference, so nothing piles up for a slow one. */
export class PageConnection {
  readonly #socket: WebSocket;
  readonly #answer: Answer;
  #partitions: Scene['partitions'] | undefined;
  #failovers: Scene['failovers'] | undefined;
  #lastSampleAtMs: number | undefined;
  #unansweredCount = 0;

  constructor(socket: WebSocket, answer: Answer) {
    this.#socket = socket;
    this.#answer = answer;
    socket.on('error', () => socket.terminate());
    socket.on('message', (data: Buffer) => void this.#receive(data.toString()));
  }

  show({ cluster, partitions, failovers, samples }: Scene): void {
    if (this.#socket.bufferedAmount > BEHIND_BYTES) return;
    this.#send({ type: 'cluster', cluster });
    this.showFailovers(failovers);
    this.#showPartitions(partitions);
    const sinceMs = this.#lastSampleAtMs;
    const fresh = samples.filter(({ atMs }) => atMs > (sinceMs ?? 0));
    if (sinceMs === undefined || fresh.length > 0)
      this.#send({ type: 'samples', isComplete: sinceMs === undefined, samples: fresh });
    this.#lastSampleAtMs = samples.at(-1)?.atMs ?? 0;
  }

  showFailovers(failovers: Scene['failovers']): void {
    if (failovers === this.#failovers || this.#socket.bufferedAmount > BEHIND_BYTES) return;
    this.#failovers = failovers;
    this.#send({ type: 'failovers', failovers });
  }

  close(): void {
    this.#socket.terminate();
  }

  #showPartitions(partitions: Scene['partitions']): void {
    const known = this.#partitions;
    if (known === partitions) return;
    this.#partitions = partitions;
    if (known?.size !== partitions.size || [...known.keys()].some((name) => !partitions.has(name))) {
      this.#send({ type: 'partitions', isComplete: true, partitions: [...partitions.values()] });
      return;
    }
    const changed = [...partitions].filter(
      ([name, view]) => JSON.stringify(view) !== JSON.stringify(known.get(name)),
    );
    if (changed.length > 0)
      this.#send({ type: 'partitions', isComplete: false, partitions: changed.map(([, view]) => view) });
  }

  async #receive(text: string): Promise<void> {
    const { openEnvelope, parseRequest } = await (parsers ??= import('./requests.ts'));
    const { id, fields } = openEnvelope(text);
    if (this.#unansweredCount >= MAX_UNANSWERED) {
      this.#send({ type: 'refusal', id, message: 'Too many requests are waiting.' });
      return;
    }
    this.#unansweredCount++;
    try {
      this.#send({ type: 'reply', id, result: await this.#answer(parseRequest(fields)) });
    } catch (error) {
      this.#send({ type: 'refusal', id, message: messageOf(error) });
    } finally {
      this.#unansweredCount--;
    }
  }

  #send(message: ServerMessage): void {
    if (this.#socket.bufferedAmount > MAX_QUEUED_BYTES) this.#socket.terminate();
    else this.#socket.send(JSON.stringify(message));
  }
}
