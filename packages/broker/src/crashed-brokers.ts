import type { PeerHealth } from '@odradek/controller';
import { type BrokerInfo, type MetadataCache, type Node, nodeOf } from '@odradek/metadata';
import type { Clock } from '@odradek/platform';

export interface CrashedBrokersOptions {
  readonly clock: Clock;
  readonly metadataCache: MetadataCache;
  /** Zero lists none. */
  readonly listedForMs: number;
  readonly checkHealth: (broker: BrokerInfo) => Promise<PeerHealth>;
}

/**
 * The brokers that have crashed, and that clients are still told of.
 *
 * Kafka lists a crashed broker until its session ends, and clients rely on that: some hang or throw if the broker
 * that they are turning away from has left their metadata too. Only the lists of brokers in Metadata and
 * DescribeCluster read this, so a crashed broker gets no role.
 */
export class CrashedBrokers {
  readonly #options: CrashedBrokersOptions;
  readonly #departures = new Map<number, { broker: BrokerInfo; listedUntilMs: number }>();
  #lastLive: readonly BrokerInfo[] = [];

  constructor(options: CrashedBrokersOptions) {
    this.#options = options;
  }

  onBrokersChange(): void {
    const { metadataCache, listedForMs } = this.#options;
    const departed = this.#lastLive.filter(({ id }) => !metadataCache.broker(id));
    this.#lastLive = metadataCache.brokers;
    for (const { id } of metadataCache.brokers) this.#departures.delete(id);
    for (const broker of departed) {
      if (listedForMs > 0 && !broker.isShuttingDown) void this.#list(broker);
      else this.#departures.set(broker.id, { broker, listedUntilMs: -Infinity });
    }
  }

  /** The live brokers that have this listener, and then the crashed ones. */
  withLiveNodes(listenerName: string): Node[] {
    const live = this.#options.metadataCache.nodes(listenerName).values();
    return [...live, ...this.#departedNodes(listenerName, true)];
  }

  /** Kafka's word for those that have stopped or crashed, and are no longer listed. */
  fencedNodes(listenerName: string): Node[] {
    return this.#departedNodes(listenerName, false);
  }

  #departedNodes(listenerName: string, areListed: boolean): Node[] {
    const nowMs = this.#options.clock.monotonicMs();
    return [...this.#departures.values()]
      .filter(({ listedUntilMs }) => listedUntilMs > nowMs === areListed)
      .flatMap(({ broker }) => nodeOf(broker, listenerName) ?? []);
  }

  async #list(broker: BrokerInfo): Promise<void> {
    const { clock, listedForMs, checkHealth } = this.#options;
    const crash = { broker, listedUntilMs: clock.monotonicMs() + listedForMs };
    this.#departures.set(broker.id, crash);
    // One that is paused or cut off has had its session already, and a client that dialled it would wait in vain.
    if ((await checkHealth(broker)) !== 'dead') crash.listedUntilMs = -Infinity;
  }
}
