import type { ClusterImage, PartitionId } from '@odradek/metadata';
import { type Logger, messageOf } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { InternalLog } from '../../runtime/internal-log.ts';
import { NO_START_OFFSET } from '../../share/progress.ts';
import type { Persister } from '../../share/state/persister.ts';
import type { StateOperation } from '../../share/state/transitions.ts';
import { assignableTopics } from '../epochs/assignment.ts';
import { Draft } from '../epochs/epoch-group.ts';
import { raiseEpoch } from '../epochs/steps.ts';
import type { GroupStepper } from '../group-stepper.ts';
import type { GroupTable } from '../group-table.ts';
import { requireType } from '../group.ts';
import { beginStep } from '../transition.ts';
import { ShareGroup } from './share-group.ts';
import {
  initializedIn,
  NO_STATE_PARTITIONS,
  type StatePartitions,
  topicIdsIn,
  toStored,
  withoutTopics,
  withPhase,
} from './state-partitions.ts';

export interface ShareOffsetsOptions {
  readonly logger: Logger;
  readonly metadataCache: ClusterImage;
  readonly persister: Pick<Persister, 'run'>;
}

export interface StartOffset extends PartitionId {
  readonly startOffset: number;
}

/**
 * Has the share coordinators create, reset and delete the state of one shard's share groups, with one change under
 * way for each group. The epoch of a change is the offset at which the group noted it. That only rises, even for a
 * group that is deleted and made anew, so a change that arrives after a later one is fenced.
 *
 * Methods throw a KafkaError for what fails the whole request, and otherwise give a code for each of its parts.
 */
export class ShareOffsets {
  readonly #options: ShareOffsetsOptions;
  readonly #groups: GroupTable;
  readonly #stepper: GroupStepper;
  readonly #log: InternalLog;
  readonly #lastChanges = new Map<string, Promise<unknown>>();

  constructor(options: ShareOffsetsOptions, groups: GroupTable, stepper: GroupStepper, log: InternalLog) {
    this.#options = options;
    this.#groups = groups;
    this.#stepper = stepper;
    this.#log = log;
  }

  /** Nothing for a group of another type. */
  initializedPartitions(groupId: string): PartitionId[] {
    const known = this.#statePartitions(groupId);
    return [...known.topics.keys()].flatMap((topicId) =>
      initializedIn(known, topicId).map((partition) => ({ topicId, partition })),
    );
  }

  hasState(groupId: string): boolean {
    return topicIdsIn(this.#statePartitions(groupId)).length > 0;
  }

  /** Follows each heartbeat, which thereby retries what has failed. */
  initializeSubscribed(groupId: string): void {
    const { membership } = this.#groups.peek(groupId);
    if (membership.type !== 'share' || this.#lastChanges.has(groupId)) return;
    const { logger, metadataCache } = this.#options;
    const missing = assignableTopics(membership.subscribedTopics(), metadataCache).flatMap(
      ({ id, partitions }) => {
        const phases = membership.statePartitions.topics.get(id);
        return partitions.flatMap(({ partition }) => {
          if (phases?.get(partition) === 'initialized') return [];
          // Under `latest`, a partition that its topic has gained would lose what was written before its first fetch.
          const isAdded = phases?.has(partition) === false;
          return { topicId: id, partition, startOffset: isAdded ? 0 : NO_START_OFFSET };
        });
      },
    );
    if (missing.length === 0) return;
    this.#inTurn(groupId, async () => {
      const errorCode = (await this.#initialize(groupId, missing)).find(Boolean);
      if (errorCode) throw new KafkaError(errorCode);
    }).catch((error: unknown) => {
      if (!(error instanceof KafkaError)) throw error;
      logger.warn({ group: groupId }, `Cannot initialize its share partitions yet: ${messageOf(error)}`);
    });
  }

  /** As in Kafka, this creates a group that does not exist. */
  alter(groupId: string, offsets: readonly StartOffset[]): Promise<number[]> {
    return this.#inTurn(groupId, () => {
      this.#groups.requireRoomFor(groupId);
      this.#stepper.write(groupId, (group, context) => {
        const shareGroup = group.isVacant ? new ShareGroup() : requireEmpty(requireType(group, 'share'));
        const draft = new Draft(shareGroup, beginStep(context));
        raiseEpoch(draft, 'its offsets were altered');
        return { ...draft.step, response: undefined };
      });
      return this.#initialize(groupId, offsets);
    });
  }

  /** Undefined stands for all the group's topics. One of which it has no state is UNKNOWN_TOPIC_OR_PARTITION. */
  delete(groupId: string, askedTopicIds?: readonly string[]): Promise<number[]> {
    return this.#inTurn(groupId, async () => {
      requireEmpty(requireType(this.#groups.peek(groupId), 'share'));
      const knownIds = new Set(topicIdsIn(this.#statePartitions(groupId)));
      const topicIds = [...new Set(askedTopicIds ?? knownIds)].filter((topicId) => knownIds.has(topicId));
      const stateEpoch = await this.#note(groupId, (known) => withoutTopics(known, topicIds, 'deleting'));
      const errorCodes = new Map<string, number>();
      await Promise.all(
        topicIds.flatMap((topicId) =>
          (this.#options.metadataCache.topicById(topicId)?.partitions ?? []).map(async ({ partition }) => {
            const errorCode = await this.#run({
              kind: 'delete',
              key: { groupId, topicId, partition },
              stateEpoch,
            });
            if (errorCode) errorCodes.set(topicId, errorCode);
          }),
        ),
      );
      const deletedIds = topicIds.filter((topicId) => !errorCodes.has(topicId));
      await this.#note(groupId, (known) => withoutTopics(known, deletedIds, 'deleted'));
      return (askedTopicIds ?? topicIds).map((topicId) =>
        knownIds.has(topicId)
          ? (errorCodes.get(topicId) ?? ErrorCode.NONE)
          : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
      );
    });
  }

  async #initialize(groupId: string, offsets: readonly StartOffset[]): Promise<number[]> {
    const stateEpoch = await this.#note(groupId, (known) => {
      // State is deleted by topic, so a known one needs no note. Its added partitions thus stay so for a retry.
      const ofNewTopics = offsets.filter(({ topicId }) => !known.topics.has(topicId));
      return withPhase(known, ofNewTopics, 'initializing');
    });
    const errorCodes = await Promise.all(
      offsets.map(({ topicId, partition, startOffset }) =>
        this.#run({ kind: 'initialize', key: { groupId, topicId, partition }, stateEpoch, startOffset }),
      ),
    );
    const done = offsets.filter((_, index) => errorCodes[index] === ErrorCode.NONE);
    await this.#note(groupId, (known) => withPhase(known, done, 'initialized'));
    return errorCodes;
  }

  /** Stores the change, and gives its epoch once it is committed. */
  async #note(groupId: string, change: (known: StatePartitions) => StatePartitions): Promise<number> {
    this.#stepper.write(groupId, (group, { image }) => {
      const value = toStored(change(requireType(group, 'share').statePartitions), image);
      return { records: [{ kind: 'shareStatePartitions', value }], response: undefined };
    });
    const stateEpoch = this.#log.endOffset;
    await this.#log.whenCommitted();
    return stateEpoch;
  }

  async #run(operation: StateOperation): Promise<number> {
    try {
      await this.#options.persister.run(operation);
      return ErrorCode.NONE;
    } catch (error) {
      if (error instanceof KafkaError) return error.code;
      throw error;
    }
  }

  async #inTurn<T>(groupId: string, change: () => Promise<T>): Promise<T> {
    const running = this.#lastChanges.get(groupId)?.then(change, change) ?? change();
    this.#lastChanges.set(groupId, running);
    try {
      return await running;
    } finally {
      if (this.#lastChanges.get(groupId) === running) this.#lastChanges.delete(groupId);
    }
  }

  #statePartitions(groupId: string): StatePartitions {
    const { membership } = this.#groups.peek(groupId);
    return membership.type === 'share' ? membership.statePartitions : NO_STATE_PARTITIONS;
  }
}

function requireEmpty(group: ShareGroup): ShareGroup {
  if (group.isInUse) throw new KafkaError(ErrorCode.NON_EMPTY_GROUP);
  return group;
}
