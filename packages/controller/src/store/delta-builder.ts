import {
  type ClusterState,
  type Config,
  type EntityImage,
  type MetadataDelta,
  type PartitionState,
  patternKey,
  type ResourceAcls,
} from '@odradek/metadata';

export type DeltaChanges = Pick<MetadataDelta, 'deletedTopicIds' | 'topics' | 'acls' | 'entities'>;

interface ChangedTopic {
  readonly name: string;
  config: Config | undefined;
  readonly partitions: Map<number, PartitionState>;
}

/** Folds successive changes into one delta, which holds each partition once however often it changed. */
export class DeltaBuilder {
  readonly #deletedTopicIds: string[] = [];
  readonly #topics = new Map<string, ChangedTopic>();
  readonly #acls = new Map<string, ResourceAcls>();
  readonly #entities = new Map<string, EntityImage>();

  /** Of the changes that the size of the image does not bound. */
  get unboundedCount(): number {
    return this.#deletedTopicIds.length + this.#acls.size + this.#entities.size;
  }

  add({ deletedTopicIds, topics, acls, entities }: DeltaChanges): void {
    for (const entity of entities) this.#entities.set(entity.path, entity);
    for (const resource of acls) this.#acls.set(patternKey(resource), resource);
    for (const id of deletedTopicIds) {
      this.#topics.delete(id);
      this.#deletedTopicIds.push(id);
    }
    for (const { id, name, config, partitions } of topics) {
      const topic = this.#topics.get(id) ?? { name, config, partitions: new Map<number, PartitionState>() };
      this.#topics.set(id, topic);
      topic.config = config ?? topic.config;
      for (const state of partitions) topic.partitions.set(state.partition, state);
    }
  }

  build(baseVersion: number, state: ClusterState): MetadataDelta {
    const topics = Array.from(this.#topics, ([id, { name, config, partitions }]) => ({
      id,
      name,
      config,
      partitions: [...partitions.values()],
    }));
    return {
      kind: 'delta',
      ...state,
      baseVersion,
      deletedTopicIds: this.#deletedTopicIds,
      topics,
      acls: [...this.#acls.values()],
      entities: [...this.#entities.values()],
    };
  }
}
