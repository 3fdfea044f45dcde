import assert from 'node:assert/strict';
import { AclTable } from './acls/acl-table.ts';
import { entityPath, partsOfPath } from './entities.ts';
import {
  type BrokerInfo,
  type ClusterState,
  type Config,
  type MetadataDelta,
  type MetadataSnapshot,
  type MetadataUpdate,
  NO_CONTROLLER,
  NO_VERSION,
  type PartitionId,
  type PartitionState,
  type TopicDelta,
  type TopicImage,
} from './model.ts';
import { hasScramCredential } from './users.ts';

export interface PartitionChange {
  readonly topic: TopicImage;
  readonly state: PartitionState;
}

/** What an update did to the image. After a snapshot every partition and topic is listed, changed or not. */
export interface ImageChanges {
  readonly isSnapshot: boolean;
  readonly partitions: readonly PartitionChange[];
  readonly deletedTopics: readonly TopicImage[];
  readonly reconfiguredTopics: readonly TopicImage[];
  readonly brokersChanged: boolean;
  readonly brokerConfigsChanged: boolean;
}

type TopicChanges = Pick<ImageChanges, 'partitions' | 'deletedTopics' | 'reconfiguredTopics'>;

interface MutableTopic extends TopicImage {
  config: Config;
  readonly partitions: PartitionState[];
}

const isSame = (left: unknown, right: unknown): boolean =>
  left === right || JSON.stringify(left) === JSON.stringify(right);

/**
 * The cluster at one metadata version. A delta costs its own size, because topics change in place:
 * hold on to a PartitionState or a BrokerInfo, which never change, but not to a TopicImage.
 */
export class ClusterImage {
  #state: ClusterState = {
    version: NO_VERSION,
    controllerId: NO_CONTROLLER,
    controllerEpoch: 0,
    brokers: [],
    brokerConfigs: {},
  };
  #brokersById = new Map<number, BrokerInfo>();
  #acls = new AclTable();
  readonly #entities = new Map<string, Config>();
  readonly #topicsByName = new Map<string, MutableTopic>();
  readonly #topicsById = new Map<string, MutableTopic>();

  get state(): ClusterState {
    return this.#state;
  }

  get version(): number {
    return this.#state.version;
  }

  get controllerId(): number {
    return this.#state.controllerId;
  }

  get controllerEpoch(): number {
    return this.#state.controllerEpoch;
  }

  get brokers(): readonly BrokerInfo[] {
    return this.#state.brokers;
  }

  /** Empty before the first snapshot, which is not to say that the cluster has none. */
  get acls(): AclTable {
    return this.#acls;
  }

  /** Undefined unless it is live. */
  broker(id: number): BrokerInfo | undefined {
    return this.#brokersById.get(id);
  }

  brokerConfig(entity: string): Config {
    return this.#state.brokerConfigs[entity] ?? {};
  }

  /** By path. None is empty. */
  entityConfigs(): ReadonlyMap<string, Config> {
    return this.#entities;
  }

  entityConfig(path: string): Config {
    return this.#entities.get(path) ?? {};
  }

  get hasScramUsers(): boolean {
    return this.userNames().some((name) => hasScramCredential(this.userConfig(name)));
  }

  /** Of those that have a credential or a quota of their own. */
  userNames(): string[] {
    return [...this.#entities.keys()].flatMap((path) => {
      const [part, client] = partsOfPath(path) ?? [];
      return part?.type === 'users' && !client ? (part.name ?? []) : [];
    });
  }

  userConfig(name: string): Config {
    return this.entityConfig(entityPath('users', name));
  }

  topics(): IterableIterator<TopicImage> {
    return this.#topicsByName.values();
  }

  topic(name: string): TopicImage | undefined {
    return this.#topicsByName.get(name);
  }

  topicById(id: string): TopicImage | undefined {
    return this.#topicsById.get(id);
  }

  partition({ topicId, partition }: PartitionId): PartitionState | undefined {
    return this.#topicsById.get(topicId)?.partitions[partition];
  }

  canApply(update: MetadataUpdate): boolean {
    if (update.kind === 'snapshot') return true;
    return this.version !== NO_VERSION && update.baseVersion === this.version;
  }

  apply(update: MetadataUpdate): ImageChanges {
    assert(this.canApply(update), `A delta does not follow version ${this.version}`);
    const { version, controllerId, controllerEpoch, brokers, brokerConfigs } = update;
    const brokersChanged = !isSame(brokers, this.#state.brokers);
    const brokerConfigsChanged = !isSame(brokerConfigs, this.#state.brokerConfigs);
    this.#state = { version, controllerId, controllerEpoch, brokers, brokerConfigs };
    if (brokersChanged) this.#brokersById = new Map(brokers.map((broker) => [broker.id, broker]));
    const isSnapshot = update.kind === 'snapshot';
    if (isSnapshot) this.#acls = new AclTable(update.acls);
    else for (const resource of update.acls) this.#acls.set(resource);
    this.#changeEntities(update);
    const topicChanges = isSnapshot ? this.#replaceTopics(update.topics) : this.#changeTopics(update);
    return { isSnapshot, brokersChanged, brokerConfigsChanged, ...topicChanges };
  }

  snapshot(): MetadataSnapshot {
    const topics = Array.from(this.topics(), (topic) => ({ ...topic, partitions: [...topic.partitions] }));
    const entities = Array.from(this.#entities, ([path, config]) => ({ path, config }));
    return { kind: 'snapshot', ...this.#state, topics, acls: this.#acls.all(), entities };
  }

  #changeEntities({ kind, entities }: MetadataUpdate): void {
    if (kind === 'snapshot') this.#entities.clear();
    for (const { path, config } of entities) {
      if (Object.keys(config).length > 0) this.#entities.set(path, config);
      else this.#entities.delete(path);
    }
  }

  #replaceTopics(topics: readonly TopicImage[]): TopicChanges {
    const keptIds = new Set(topics.map((topic) => topic.id));
    const deletedTopics = [...this.topics()].filter((topic) => !keptIds.has(topic.id));
    this.#topicsById.clear();
    this.#topicsByName.clear();
    return { ...this.#changeTopics({ deletedTopicIds: [], topics }), deletedTopics };
  }

  #changeTopics(delta: Pick<MetadataDelta, 'deletedTopicIds' | 'topics'>): TopicChanges {
    const deletedTopics = delta.deletedTopicIds.flatMap((id) => this.#topicsById.get(id) ?? []);
    for (const topic of deletedTopics) {
      this.#topicsById.delete(topic.id);
      this.#topicsByName.delete(topic.name);
    }
    const partitions: PartitionChange[] = [];
    const reconfiguredTopics: TopicImage[] = [];
    for (const topicDelta of delta.topics) {
      const topic = this.#topicsById.get(topicDelta.id) ?? this.#addTopic(topicDelta);
      if (topicDelta.config) {
        topic.config = topicDelta.config;
        reconfiguredTopics.push(topic);
      }
      for (const state of topicDelta.partitions) {
        assert(state.partition <= topic.partitions.length, 'Partitions are numbered without gaps');
        topic.partitions[state.partition] = state;
        partitions.push({ topic, state });
      }
    }
    return { partitions, deletedTopics, reconfiguredTopics };
  }

  #addTopic({ name, id }: TopicDelta): MutableTopic {
    assert(!this.#topicsByName.has(name), `Two topics are named ${name}`);
    const topic: MutableTopic = { name, id, config: {}, partitions: [] };
    this.#topicsByName.set(name, topic);
    this.#topicsById.set(id, topic);
    return topic;
  }
}
