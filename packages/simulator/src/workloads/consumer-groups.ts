import { Group, type KafkaClient, partitionName } from '@odradek/client';
import { OFFSETS_TOPIC } from '@odradek/metadata';
import { PartitionOwners } from '../checkers/partition-owners.ts';
import type { SimulatedCluster } from '../simulated-cluster.ts';
import { type Life, liveByGenerations, liveByHeartbeats, type SharedPartition } from './group-members.ts';
import { SESSION_TIMEOUT_MS } from './groups.ts';
import type { Workload } from './workload.ts';

const HOSTS = ['consumer-0', 'consumer-1', 'consumer-2'];
const MAX_LIFE_MS = 2000;
const SETTLING_MS = 20_000;

/**
 * One group whose members come and go, each in either protocol, so that it migrates back and forth. No partition may
 * ever have two owners, and after the faults each must find one.
 */
export class ConsumerGroupsWorkload implements Workload {
  readonly name = 'the group of both protocols';
  readonly #cluster: SimulatedCluster;
  readonly #topics: readonly string[];
  readonly #clients: ReadonlyMap<string, KafkaClient>;
  readonly #owners = new PartitionOwners();
  #partitions: SharedPartition[] = [];
  #lifeCount = 0;

  /** Earlier workloads must have made the topics. */
  constructor(cluster: SimulatedCluster, topics: readonly string[]) {
    this.#cluster = cluster;
    this.#topics = topics;
    // A member has to know of each request that failed.
    this.#clients = new Map(HOSTS.map((host) => [host, cluster.client(host, { retryTimeoutMs: 0 })]));
  }

  async prepare(): Promise<void> {
    const { topics } = await this.#cluster.client('auditor').metadata(this.#topics);
    this.#partitions = topics.flatMap(({ name, topicId, partitions }) =>
      partitions.map(({ partitionIndex }) => ({ topic: name ?? '', topicId, partition: partitionIndex })),
    );
  }

  async run(isOver: () => boolean): Promise<void> {
    const cluster = this.#cluster;
    await Promise.all(
      Array.from(this.#clients, async ([host, client]) => {
        while (!isOver()) {
          const endMs = cluster.nowMs + cluster.world.random.fraction() * MAX_LIFE_MS;
          await this.#live(host, client, () => isOver() || cluster.nowMs >= endMs);
        }
      }),
    );
  }

  async verify(): Promise<void> {
    const cluster = this.#cluster;
    // Those that went without a word count until their sessions end.
    await cluster.sleep(SESSION_TIMEOUT_MS);
    let isSettled = false;
    const lives = Array.from(this.#clients, ([host, client]) => this.#live(host, client, () => isSettled));
    const settling = cluster.until(() => {
      const orphan = this.#partitions
        .map(partitionName)
        .find((name) => this.#owners.ownersOf(name, cluster.nowMs).length === 0);
      return orphan && `no member of the group has ${orphan}`;
    }, SETTLING_MS);
    await Promise.all([settling.then(() => (isSettled = true)), ...lives]);
  }

  #live(host: string, client: KafkaClient, isOver: () => boolean): Promise<void> {
    const cluster = this.#cluster;
    const name = `${host}.${++this.#lifeCount}`;
    const note = (message: string): void => cluster.world.trace.record(host, 'info', message);
    let held = '';
    const life: Life = {
      cluster,
      group: new Group(client, 'consumers'),
      name,
      partitions: this.#partitions,
      isOver,
      hold: (partitions) => {
        const names = partitions.map(partitionName);
        if (names.join() !== held) note(`${name} works on [${(held = names.join())}]`);
        this.#owners.hold(name, names, cluster.nowMs);
      },
      beginRenewal: () => {
        // A coordinator that has been replaced may answer a heartbeat, and its word is worth nothing.
        const safeUntilMs = cluster.isLeadershipKnown(OFFSETS_TOPIC)
          ? cluster.nowMs + SESSION_TIMEOUT_MS
          : -Infinity;
        return () => this.#owners.renew(name, safeUntilMs, cluster.nowMs);
      },
    };
    const kind = cluster.pick(['dynamic', 'dynamic', 'static', 'eager', 'cooperative', 'cooperative']);
    note(`${name} begins as a ${kind} member`);
    if (kind === 'dynamic' || kind === 'static')
      return liveByHeartbeats(life, kind === 'static' ? host : null);
    return liveByGenerations(life, kind === 'cooperative');
  }
}
