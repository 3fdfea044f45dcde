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
  readonly #crashes = new Map<number, { broker: BrokerInfo; listedUntilMs: number }>();
  #lastLive: readonly BrokerInfo[] = [];

  constructor(options: CrashedBrokersOptions) {
    this.#options = options;
  }

  onBrokersChange(): void {
    const { metadataCache, listedForMs } = this.#options;
    const departed = this.#lastLive.filter(({ id }) => !metadataCache.broker(id));
    this.#lastLive = metadataCache.brokers;
    for (const { id } of metadataCache.brokers) this.#crashes.delete(id);
    for (const broker of departed) if (listedForMs > 0 && !broker.isShuttingDown) void this.#list(broker);
  }

  /** The live brokers that have this listener, and then the crashed ones. */
  withLiveNodes(listenerName: string): Node[] {
    const { metadataCache, clock } = this.#options;
    const crashed = [...this.#crashes.values()]
      .filter(({ listedUntilMs }) => clock.monotonicMs() < listedUntilMs)
      .flatMap(({ broker }) => nodeOf(broker, listenerName) ?? []);
    return [...metadataCache.nodes(listenerName).values(), ...crashed];
  }

  async #list(broker: BrokerInfo): Promise<void> {
    const { clock, listedForMs, checkHealth } = this.#options;
    const crash = { broker, listedUntilMs: clock.monotonicMs() + listedForMs };
    this.#crashes.set(broker.id, crash);
    // One that is paused or cut off has had its session already, and a client that dialled it would wait in vain.
    if ((await checkHealth(broker)) !== 'dead') crash.listedUntilMs = -Infinity;
  }
}
