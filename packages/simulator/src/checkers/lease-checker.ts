import type { Broker } from '@odradek/broker';
import { KafkaError } from '@odradek/protocol';
import type { Log } from '@odradek/storage';
import type { BrokerMachine } from '../world/broker-machine.ts';
import type { SimulatedZooKeeper } from '../world/zookeeper.ts';
import { demand } from './violation.ts';

interface Leader {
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
  readonly #latest = new Map<string, Leader>();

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
      for (const leader of this.#latest.values()) {
        const leaderEpoch = broker.metadataCache.partition(leader)?.leaderEpoch ?? Infinity;
        demand(
          host === leader.host || leaderEpoch >= leader.leaderEpoch || !isServedBy(broker, leader),
          () =>
            `${leader.topic}-${leader.partition}: ${host} has no session and serves in epoch ${leaderEpoch}, after ${leader.host} has led in epoch ${leader.leaderEpoch}`,
        );
      }
    }
  }
}

export function isServedBy(
  broker: Broker,
  { topic, partition }: Pick<Leader, 'topic' | 'partition'>,
): boolean {
  try {
    broker.replicaManager.leaderPartition(topic, partition);
    return true;
  } catch (error) {
    if (error instanceof KafkaError) return false;
    throw error;
  }
}
