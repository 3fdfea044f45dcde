import type { ClusterImage } from '@odradek/metadata';
import { type Clock, type Logger, messageOf } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { Shard } from '../../runtime/coordinator-runtime.ts';
import type { InternalLog, KeyedRecord } from '../../runtime/internal-log.ts';
import { coordinatorKey, type SharePartitionKey } from '../progress.ts';
import { deletedTopicTest } from '../deleted-topics.ts';
import { decodeSnapshot, snapshotRecord } from './records.ts';
import { nextState, type ShareState, type StateOperation } from './transitions.ts';

export interface ShareShardOptions {
  readonly clock: Clock;
  readonly logger: Logger;
  readonly metadataCache: ClusterImage;
}

/** The share partitions that hash to one partition of __share_group_state. */
export class ShareShard implements Shard {
  readonly #options: ShareShardOptions;
  readonly #log: InternalLog;
  readonly #states = new Map<string, { key: SharePartitionKey; state: ShareState }>();

  constructor(options: ShareShardOptions, log: InternalLog) {
    this.#options = options;
    this.#log = log;
  }

  /** Resolves with the state after the operation, once that would survive this broker. Throws KafkaError. */
  async apply(operation: StateOperation): Promise<ShareState | undefined> {
    const { clock, metadataCache } = this.#options;
    const { key, kind } = operation;
    // Whatever is stored has been seen to exist, so a later coordinator that misses its topic may delete it.
    if (kind === 'initialize' && !metadataCache.partition(key))
      throw new KafkaError(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
    const stored = this.#states.get(coordinatorKey(key))?.state;
    const state = nextState(stored, operation);
    if (state !== stored) this.#log.append([snapshotRecord(key, state, clock.nowMs())]);
    await this.#log.whenCommitted();
    return state;
  }

  /** A failure leaves the states until the next deletion of a topic, or the next load. */
  forgetDeletedTopics(): void {
    const { clock, logger, metadataCache } = this.#options;
    const isDeleted = deletedTopicTest(metadataCache);
    const orphans = [...this.#states.values()].filter(({ key }) => isDeleted(key.topicId));
    try {
      this.#log.appendInBulk(orphans.map(({ key }) => snapshotRecord(key, undefined, clock.nowMs())));
    } catch (error) {
      if (!(error instanceof KafkaError)) throw error;
      logger.warn(`Cannot delete the share state of deleted topics yet: ${messageOf(error)}`);
    }
  }

  replay(record: KeyedRecord): void {
    const { key, state } = decodeSnapshot(record);
    if (state) this.#states.set(coordinatorKey(key), { key, state });
    else this.#states.delete(coordinatorKey(key));
  }

  activate(): void {
    this.forgetDeletedTopics();
  }

  close(): void {
    this.#states.clear();
  }
}
