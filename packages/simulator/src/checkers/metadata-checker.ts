import type { MetadataCache } from '@odradek/metadata';
import type { Operation } from '@odradek/zookeeper';
import type { SimulatedZooKeeper } from '../world/zookeeper.ts';
import { describePartition, type StoredPartition, storedPartitions } from './stored-metadata.ts';
import { demand } from './violation.ts';

const textOf = (partitions: readonly StoredPartition[]): string =>
  partitions.map(describePartition).sort().join('\n');

/** Watches every write to ZooKeeper, and compares the brokers' caches with what it held at their version. */
export class MetadataChecker {
  readonly #zookeeper: SimulatedZooKeeper;
  readonly #controllerByEpoch = new Map<number, string>();
  readonly #latest = new Map<string, StoredPartition>();
  readonly #storedByVersion = new Map<number, string>();
  readonly #cacheByVersion = new Map<number, string>();
  readonly #checkedVersions = new WeakMap<MetadataCache, number>();

  constructor(zookeeper: SimulatedZooKeeper) {
    this.#zookeeper = zookeeper;
  }

  observeWrite(host: string, operations: readonly Operation[]): void {
    const wrote = (path: string): boolean =>
      operations.some((operation) => operation.type === 'setData' && operation.path === path);
    const { tree } = this.#zookeeper.store;
    const epoch = Number(tree.data('/controller_epoch'));
    if (wrote('/controller_epoch')) this.#controllerByEpoch.set(epoch, host);
    if (!wrote('/metadata_version')) return;

    const elected = this.#controllerByEpoch.get(epoch);
    demand(
      elected === host,
      () => `${host} wrote in controller epoch ${epoch}, which belongs to ${elected ?? 'nobody'}`,
    );
    const partitions = storedPartitions(tree);
    for (const partition of partitions) this.#checkSuccession(partition);
    this.#storedByVersion.set(tree.stat('/metadata_version')?.version ?? -1, textOf(partitions));
  }

  observeCache(host: string, cache: MetadataCache): void {
    const { version } = cache;
    if (version < 0 || this.#checkedVersions.get(cache) === version) return;
    this.#checkedVersions.set(cache, version);
    const { topics, ...rest } = cache.snapshot();
    const cached = textOf(
      topics.flatMap(({ name, id, partitions }) =>
        partitions.map((state) => ({ ...state, topic: name, topicId: id })),
      ),
    );
    const stored = this.#storedByVersion.get(version);
    demand(
      cached === stored,
      () =>
        `At version ${version}, ${host} has\n${cached}\nand ZooKeeper had\n${stored ?? 'no such version'}`,
    );

    const whole = canonical({
      ...rest,
      topics: Object.fromEntries(topics.map((topic) => [topic.name, topic])),
    });
    const other = this.#cacheByVersion.get(version) ?? whole;
    demand(
      whole === other,
      () => `At version ${version}, ${host} has\n${whole}\nand another cache had\n${other}`,
    );
    this.#cacheByVersion.set(version, whole);
  }

  #checkSuccession(now: StoredPartition): void {
    const key = `${now.topicId}:${now.partition}`;
    const before = this.#latest.get(key) ?? now;
    const isInOrder =
      now.leader === before.leader
        ? now.leaderEpoch >= before.leaderEpoch
        : now.leaderEpoch > before.leaderEpoch;
    demand(
      isInOrder,
      () =>
        `A leader epoch has two leaders, or went back:\n${describePartition(before)}\n${describePartition(now)}`,
    );
    this.#latest.set(key, now);
  }
}

/** JSON in which the order of an object's keys does not matter. */
function canonical(value: unknown): string {
  return JSON.stringify(value, (_key, inner: unknown) =>
    typeof inner === 'object' && inner !== null && !Array.isArray(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([left], [right]) => (left < right ? -1 : 1)))
      : inner,
  );
}
