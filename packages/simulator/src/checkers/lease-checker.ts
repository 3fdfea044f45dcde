import type { Broker } from '@odradek/broker';
import { KafkaError } from '@odradek/protocol';
import type { Log } from '@odradek/storage';
import type { BrokerMachine } from '../world/broker-machine.ts';
import type { SimulatedZooKeeper } from '../world/zookeeper.ts';
import { demand } from './violation.ts';

interface Reign {
  readonly topic: string;
  readonly topicId: string;
  readonly partition: number;
  readonly host: string;
  readonly leaderEpoch: number;
}

/**
 * Once ZooKeeper could have expired its session, a leader may serve only until its successor leads. The checker
 * knocks where every read and write does, so it need not wait for a client to come at the wrong moment.
 */
export class LeaseChecker {
  readonly #zookeeper: SimulatedZooKeeper;
  readonly #machines: readonly BrokerMachine[];
  readonly #latest = new Map<string, Reign>();

  constructor(zookeeper: SimulatedZooKeeper, machines: readonly BrokerMachine[]) {
    this.#zookeeper = zookeeper;
    this.#machines = machines;
  }

  observeLeader(host: string, { topic, topicId, partition }: Log, leaderEpoch: number): void {
    const key = `${topicId}:${partition}`;
    if (leaderEpoch <= (this.#latest.get(key)?.leaderEpoch ?? -1)) return;
    this.#latest.set(key, { topic, topicId, partition, host, leaderEpoch });
    this.check();
  }

  check(): void {
    for (const { host, broker } of this.#machines) {
      if (!broker || !this.#zookeeper.couldHaveExpired(host)) continue;
      for (const reign of this.#latest.values()) {
        const leaderEpoch = broker.metadataCache.partition(reign)?.leaderEpoch ?? Infinity;
        demand(
          host === reign.host || leaderEpoch >= reign.leaderEpoch || !isServedBy(broker, reign),
          () =>
            `${reign.topic}-${reign.partition}: ${host} has no session and serves in epoch ${leaderEpoch}, after ${reign.host} has led in epoch ${reign.leaderEpoch}`,
        );
      }
    }
  }
}

export function isServedBy(
  broker: Broker,
  { topic, partition }: Pick<Reign, 'topic' | 'partition'>,
): boolean {
  try {
    broker.replicaManager.leaderPartition(topic, partition);
    return true;
  } catch (error) {
    if (error instanceof KafkaError) return false;
    throw error;
  }
}
