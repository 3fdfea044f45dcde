import { isDeepStrictEqual } from 'node:util';
import { isConfigUnreadable, type MetadataCache, type MetadataSnapshot } from '@odradek/metadata';
import type { Operation } from '@odradek/zookeeper';
import type { Trace } from '../world/trace.ts';
import type { SimulatedZooKeeper } from '../world/zookeeper.ts';
import {
  describePartition,
  isSamePartition,
  storedBrokers,
  storedConfigs,
  type StoredPartition,
  storedPartitions,
  unreadableTopics,
} from './stored-metadata.ts';
import { demand } from './violation.ts';

type Configs = readonly (readonly [name: string, config: object])[];

/** Any broker may create the empty znodes of a new cluster. What they come to hold is the controller's. */
const isChangeOfImage = ({ type, path }: Operation): boolean =>
  path === '/odradek/live_brokers'
    ? type === 'setData'
    : type !== 'check' && /^\/(brokers|config)\/topics\/|^\/config\/brokers\//.test(path);

interface Facts {
  readonly partitions: readonly StoredPartition[];
  /** The brokers and the configs. */
  readonly rest: string;
}

/** One line for each fact, in an order of their own. */
function textOf(brokers: unknown, configs: Configs): string {
  const configLines = configs.flatMap(([name, config]) =>
    Object.entries(config).map(([key, value]) => `${name}: ${key}=${String(value)}`),
  );
  return [...configLines.sort(), JSON.stringify(brokers)].join('\n');
}

const describeFacts = ({ partitions, rest }: Facts): string =>
  [...partitions.map(describePartition).sort(), rest].join('\n');

/** The names are of topics, or of brokers' configs. */
function without(facts: Facts, names: readonly string[]): Facts {
  if (names.length === 0) return facts;
  const lines = facts.rest.split('\n').filter((line) => !names.some((name) => line.startsWith(`${name}: `)));
  return {
    partitions: facts.partitions.filter(({ topic }) => !names.includes(topic)),
    rest: lines.join('\n'),
  };
}

function areSame(cached: Facts, stored: Facts): boolean {
  return (
    cached.rest === stored.rest &&
    cached.partitions.length === stored.partitions.length &&
    stored.partitions.every((state) => cached.partitions.some((other) => isSamePartition(state, other)))
  );
}

/** Watches every write to ZooKeeper, and compares the brokers' caches with what it held at their version. */
export class MetadataChecker {
  readonly #zookeeper: SimulatedZooKeeper;
  readonly #trace: Trace;
  readonly #controllerByEpoch = new Map<number, string>();
  readonly #latest = new Map<string, StoredPartition>();
  readonly #storedByVersion = new Map<number, Facts>();
  readonly #restByVersion = new Map<number, object>();
  readonly #checkedVersions = new WeakMap<MetadataCache, number>();
  #configs: Record<'topics' | 'brokers', Configs> = { topics: [], brokers: [] };

  constructor(zookeeper: SimulatedZooKeeper, trace: Trace) {
    this.#trace = trace;
    this.#zookeeper = zookeeper;
  }

  observeWrite(host: string, operations: readonly Operation[]): void {
    const wrote = (path: string): boolean =>
      operations.some((operation) => operation.type === 'setData' && operation.path === path);
    const tree = this.#zookeeper.damage;
    const epoch = Number(tree.data('/controller_epoch'));
    if (wrote('/controller_epoch')) this.#controllerByEpoch.set(epoch, host);
    if (!wrote('/metadata_version')) {
      const change = operations.find(isChangeOfImage);
      demand(!change, () => `${host} wrote ${change?.path ?? ''} without a new metadata version`);
      return;
    }

    const elected = this.#controllerByEpoch.get(epoch);
    demand(
      elected === host,
      () => `${host} wrote in controller epoch ${epoch}, which belongs to ${elected ?? 'nobody'}`,
    );
    const partitions = storedPartitions(tree);
    for (const partition of partitions) this.#checkSuccession(partition);
    const live = new Set(partitions.map(({ topic }) => topic));
    // A config that was written by hand joins the image with the multi that removes its notification.
    if (tree.children('/config/changes').length === 0) {
      this.#configs = { topics: storedConfigs(tree, 'topics'), brokers: storedConfigs(tree, 'brokers') };
    }
    const configs = [...this.#configs.topics.filter(([name]) => live.has(name)), ...this.#configs.brokers];
    this.#storedByVersion.set(tree.stat('/metadata_version')?.version ?? -1, {
      partitions,
      rest: textOf(storedBrokers(tree), configs),
    });
  }

  observeCache(host: string, cache: MetadataCache): void {
    const { version } = cache;
    if (version < 0 || this.#checkedVersions.get(cache) === version) return;
    this.#checkedVersions.set(cache, version);
    const snapshot = cache.snapshot();
    const unreadableEntities = Object.keys(snapshot.brokerConfigs).filter((entity) =>
      isConfigUnreadable(cache.brokerConfig(entity)),
    );
    this.#compareWithZooKeeper(host, snapshot, [
      ...unreadableTopics(cache, this.#zookeeper.damage),
      ...unreadableEntities,
    ]);

    // What the znodes do not spell out, such as who the controller is, must agree between the caches.
    const { controllerId, controllerEpoch, topics } = snapshot;
    const origins = Object.fromEntries(
      topics.map(({ id, partitions }) => [
        id,
        partitions.map((state) => [state.originVersion, state.controllerEpoch]),
      ]),
    );
    const rest = { controllerId, controllerEpoch, origins };
    const other = this.#restByVersion.get(version) ?? rest;
    demand(
      isDeepStrictEqual(rest, other),
      () =>
        `At version ${version}, ${host} has ${JSON.stringify(rest)}, and another cache had ${JSON.stringify(other)}`,
    );
    this.#restByVersion.set(version, rest);
  }

  #compareWithZooKeeper(
    host: string,
    { version, topics, brokers, brokerConfigs }: MetadataSnapshot,
    unreadable: readonly string[],
  ): void {
    const configs = [
      ...topics.map(({ name, config }) => [name, config] as const),
      ...Object.entries(brokerConfigs),
    ];
    const cached = {
      partitions: topics.flatMap(({ name, id, partitions }) =>
        partitions.map((state) => ({ ...state, topic: name, topicId: id })),
      ),
      rest: textOf(brokers, configs),
    };
    const stored = this.#storedByVersion.get(version);
    demand(
      stored && areSame(without(cached, unreadable), without(stored, unreadable)),
      () =>
        `At version ${version}, the cache of ${host} differs from ZooKeeper. It has\n${describeFacts(cached)}\nand ZooKeeper had\n${stored ? describeFacts(stored) : 'no such version'}`,
    );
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
    demand(
      now.partitionEpoch >= before.partitionEpoch,
      () => `A partition epoch went back:\n${describePartition(before)}\n${describePartition(now)}`,
    );
    if (this.#latest.get(key)?.partitionEpoch !== now.partitionEpoch) {
      this.#trace.record(
        'zookeeper',
        'info',
        `Stored: ${describeChange(before, now)}${describePartition(now)}`,
      );
    }
    this.#latest.set(key, now);
  }
}

/** For the timeline. */
function describeChange(before: StoredPartition, now: StoredPartition): string {
  if (before.eligibleLeaders.includes(now.leader)) return 'an eligible leader: ';
  if (before.lastKnownMembers.includes(now.leader)) return 'a last known member as leader: ';
  if (now.offlineReplicas.length > before.offlineReplicas.length) return 'an offline replica: ';
  return now.replicas.length < before.replicas.length ? 'the end of a reassignment: ' : '';
}
