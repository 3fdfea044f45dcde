import type { MetadataCache } from '@odradek/metadata';
import { type Clock, deferred, type Timer } from '@odradek/platform';

/** Several times as long as a failover takes. A suspicion that lasts longer was wrong, or ZooKeeper is away. */
const MAX_SUSPICION_MS = 250;

interface Suspicion {
  readonly incarnationId: string;
  readonly timer: Timer;
  readonly ended: Promise<void>;
  readonly end: () => void;
}

/**
 * The brokers whose control connection has just closed, and whose partitions are probably about to get new leaders.
 *
 * A client asks for Metadata the moment that it loses a leader, a few milliseconds before the election ends. Told of
 * the dead leader again, it would back off for far longer than the rest of the election takes.
 */
export class SuspectedBrokers {
  readonly #clock: Clock;
  readonly #metadataCache: MetadataCache;
  readonly #suspicions = new Map<number, Suspicion>();

  constructor(clock: Clock, metadataCache: MetadataCache) {
    this.#clock = clock;
    this.#metadataCache = metadataCache;
  }

  get isEmpty(): boolean {
    return this.#suspicions.size === 0;
  }

  suspect(incarnationId: string): void {
    const broker = this.#metadataCache.brokers.find((each) => each.incarnationId === incarnationId);
    if (!broker || this.#suspicions.has(broker.id)) return;
    const { promise: ended, resolve } = deferred();
    const end = (): void => {
      this.#suspicions.delete(broker.id);
      resolve();
    };
    const timer = this.#clock.schedule(MAX_SUSPICION_MS, end);
    this.#suspicions.set(broker.id, { incarnationId, timer, ended, end });
  }

  /** The controller takes a broker off the list only after it has moved that broker's partitions. */
  onBrokersChange(): void {
    for (const [brokerId, { incarnationId, timer, end }] of this.#suspicions) {
      if (this.#metadataCache.broker(brokerId)?.incarnationId === incarnationId) continue;
      timer.cancel();
      end();
    }
  }

  /** Undefined if none of them is suspected. */
  untilSettled(brokerIds: ReadonlySet<number>): Promise<unknown> | undefined {
    const waits = [...this.#suspicions].flatMap(([id, { ended }]) => (brokerIds.has(id) ? [ended] : []));
    return waits.length > 0 ? Promise.all(waits) : undefined;
  }
}
