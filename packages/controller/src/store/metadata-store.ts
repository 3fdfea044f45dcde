import assert from 'node:assert/strict';
import {
  type BrokerInfo,
  type Config,
  isStateUnreadable,
  type PartitionState,
  type TopicImage,
} from '@odradek/metadata';
import {
  type ControllerClaim,
  encodeConfig,
  encodeLeaderAndIsr,
  encodeLiveBrokers,
  encodeTopicAssignment,
  ZnodePath,
  type Operation,
} from '@odradek/zookeeper';
import { isSameAssignment, NEW_PARTITION, ORIGIN_NOW } from '../decisions/partition.ts';
import { type Change, MultiLog, sumBytes } from './multi-log.ts';
import { assignmentZnode, partitionsZnode } from './topic-znodes.ts';

/** A topic's assignment and its config must fit in one multi together. */
export const MAX_ASSIGNMENT_BYTES = 800_000;
export const MAX_CONFIG_BYTES = 90_000;

/** Upper bounds on what one partition adds to a multi: its paths and fixed fields, and each mention of a replica. */
const PARTITION_BYTES = 550;
const REPLICA_BYTES = 60;

/** Each change to the cluster image, as the znodes that hold it. See `fitToZnodes` for those that are not as expected. */
export class MetadataStore extends MultiLog {
  setController({ brokerId, controllerEpoch }: ControllerClaim): void {
    this.write([], { controllerId: brokerId, controllerEpoch });
  }

  setBrokers(brokers: readonly BrokerInfo[]): void {
    this.write([{ type: 'setData', path: ZnodePath.liveBrokers, data: encodeLiveBrokers(brokers) }], {
      brokers,
    });
  }

  /** `writes` replaces the write of the config's znode, when an operator has written it already. */
  setBrokerConfig(
    entity: string,
    config: Config,
    writes = [setConfig(ZnodePath.brokerConfig(entity), config)],
  ): void {
    this.write(writes, { brokerConfigs: { ...this.decided.state.brokerConfigs, [entity]: config } });
  }

  setTopicConfig(
    { name, id }: TopicImage,
    config: Config,
    writes = [setConfig(ZnodePath.topicConfig(name), config)],
  ): void {
    this.write(writes, { topics: [{ name, id, config, partitions: [] }] });
  }

  /** All its partitions appear at once, as new ones. Their state znodes follow, in as many multis as it takes. */
  createTopic(topic: TopicImage): void {
    const writes: Operation[] = [
      { type: 'create', path: ZnodePath.topicConfig(topic.name), data: encodeConfig(topic.config) },
      { type: 'create', ...assignmentZnode(topic) },
      { type: 'create', ...partitionsZnode(topic) },
    ];
    this.write(writes, { topics: [topic] });
  }

  addPartitions(topic: TopicImage, partitions: readonly PartitionState[]): void {
    const { name, id } = topic;
    const data = encodeTopicAssignment({ id, partitions: [...topic.partitions, ...partitions] });
    // An earlier reassignment in this multi would have the znode written again, at a size not reserved.
    void this.flush();
    this.write([{ type: 'setData', path: ZnodePath.topic(name), data }], {
      topics: [{ name, id, partitions }],
    });
  }

  /** Returns the state as it will be stored. */
  setPartition({ name, id, partitions }: TopicImage, next: PartitionState): PartitionState {
    const { partition } = next;
    const before = partitions[partition];
    assert(
      before && (isStateUnreadable(before) || next.partitionEpoch === before.partitionEpoch + 1),
      'Each change has the next partition epoch',
    );
    const isNew = before.partitionEpoch === NEW_PARTITION;
    const bytes = PARTITION_BYTES + 3 * name.length + REPLICA_BYTES * next.replicas.length;
    const version = this.reserve(isNew ? 3 : 1, bytes, isSameAssignment(before, next) ? undefined : id);
    if (isNew) this.countStatesOf(id);

    const state = next.originVersion === ORIGIN_NOW ? { ...next, originVersion: version } : next;
    const znode = { path: ZnodePath.partitionState(name, partition), data: encodeLeaderAndIsr(state) };
    const writes: Operation[] = isNew
      ? [
          { type: 'create', path: ZnodePath.partition(name, partition) },
          { type: 'create', ...znode },
        ]
      : [{ type: 'setData', ...znode }];
    this.append(writes, { topics: [{ name, id, partitions: [state] }] });
    return state;
  }

  /** The topic leaves the image at once. The marker tells a successor that there may be znodes left to remove. */
  markTopicDeleted({ name, id }: TopicImage, isMarked: boolean): void {
    const data = encodeTopicAssignment({ id, partitions: [], isDeleted: true });
    const marker: Operation[] = isMarked ? [] : [{ type: 'create', path: ZnodePath.deleteTopic(name) }];
    this.write([{ type: 'setData', path: ZnodePath.topic(name), data }, ...marker], {
      deletedTopicIds: [id],
    });
  }

  /** `partitions` are those that have a state znode. */
  async removeTopicZnodes(name: string, partitions: readonly number[]): Promise<void> {
    for (const partition of partitions) {
      this.write(
        [ZnodePath.partitionState(name, partition), ZnodePath.partition(name, partition)].map((path) =>
          removeIfThere(path),
        ),
      );
      if (this.isAhead) await this.catchUp();
    }
    const paths = [ZnodePath.partitions, ZnodePath.topic, ZnodePath.topicConfig, ZnodePath.deleteTopic];
    this.write(paths.map((pathOf) => removeIfThere(pathOf(name))));
  }

  /** Stores the writes together, in one multi. */
  write(writes: readonly Operation[], change?: Change): void {
    this.reserve(writes.length, sumBytes(writes));
    this.append(writes, change);
  }
}

export function removeIfThere(path: string, version?: number): Operation {
  return { type: 'remove', path, version };
}

function setConfig(path: string, config: Config): Operation {
  return { type: 'setData', path, data: encodeConfig(config) };
}
