import { formatAddress } from '@odradek/platform';
import { MetadataApi } from '@odradek/protocol';
import { BrokerClients, type ClientSecurity } from '../broker-clients.ts';

export interface Leader {
  readonly id: number;
  readonly epoch: number;
  /** Undefined if the partition has no leader. */
  readonly address: string | undefined;
}

/** Asks every broker at once and believes the highest epoch, so that no paused or stale one delays the load. */
export class LeaderFinder {
  readonly #topic: string;
  readonly #clients: BrokerClients;
  readonly #bootstrapServers: readonly string[];
  readonly #addresses = new Map<number, string>();
  readonly #asked = new Set<string>();
  readonly #leaders = new Map<number, Leader>();

  constructor(bootstrapServers: readonly string[], topic: string, security: ClientSecurity) {
    this.#clients = new BrokerClients(security);
    this.#bootstrapServers = bootstrapServers;
    this.#topic = topic;
  }

  leaderOf(partition: number): Leader | undefined {
    return this.#leaders.get(partition);
  }

  refresh(): void {
    for (const address of [...this.#bootstrapServers, ...this.#addresses.values()]) {
      if (this.#asked.has(address)) continue;
      this.#asked.add(address);
      void this.#ask(address)
        // Dead brokers are what the load is for.
        .catch(() => undefined)
        .finally(() => this.#asked.delete(address));
    }
  }

  close(): void {
    this.#clients.close();
  }

  async #ask(address: string): Promise<void> {
    const request = { topics: [{ name: this.#topic }], allowAutoTopicCreation: false, liveBrokersOnly: true };
    const { brokers, topics } = await this.#clients.send(address, MetadataApi, request);
    for (const broker of brokers) this.#addresses.set(broker.nodeId, formatAddress(broker));
    for (const { partitionIndex, leaderId: id, leaderEpoch: epoch } of topics[0]?.partitions ?? []) {
      if (epoch >= (this.#leaders.get(partitionIndex)?.epoch ?? -1))
        this.#leaders.set(partitionIndex, { id, epoch, address: this.#addresses.get(id) });
    }
  }
}
