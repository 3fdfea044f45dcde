import {
  type MetadataCache,
  OFFSETS_TOPIC,
  type TopicPartition,
  TRANSACTION_STATE_TOPIC,
} from '@odradek/metadata';
import { ErrorCode, KafkaError, type TransactionMarker } from '@odradek/protocol';
import type { ReplicaManager } from '@odradek/replication';
import type { RpcConnection } from '@odradek/rpc';
import { type AddressedMarker, WriteMarkers } from './peer-messages.ts';

export const MARKER_COMMIT_TIMEOUT_MS = 3000;

export interface MarkerWriterOptions {
  readonly metadataCache: MetadataCache;
  readonly replicaManager: Pick<ReplicaManager, 'leaderPartition'>;
  readonly onOffsetsMarker: (partition: number, marker: TransactionMarker) => void;
}

interface Sender {
  connectionCount: number;
  lastSequence: number;
}

/**
 * Appends coordinators' markers to the partitions that this broker leads.
 *
 * In version 1 a producer keeps its epoch, so a marker that arrived after its own retry would end the next
 * transaction. Three checks keep it out: the sequence, if it lingered in an abandoned connection; the leader
 * epoch, if the retry went to another leader; and the log's check of the coordinator epoch, if another sent it.
 */
export class MarkerWriter {
  readonly #options: MarkerWriterOptions;
  /** By incarnation id, for as long as a connection could deliver something late. */
  readonly #senders = new Map<string, Sender>();

  constructor(options: MarkerWriterOptions) {
    this.#options = options;
  }

  serve(connection: RpcConnection): void {
    const { incarnationId } = connection.peer;
    const sender = this.#senders.get(incarnationId) ?? { connectionCount: 0, lastSequence: -1 };
    this.#senders.set(incarnationId, sender);
    sender.connectionCount += 1;
    connection.onClose(() => {
      sender.connectionCount -= 1;
      if (sender.connectionCount === 0) this.#senders.delete(incarnationId);
    });
    connection.handle(WriteMarkers, ({ sequence, markers }) => {
      if (sequence < sender.lastSequence) return markers.map(() => ErrorCode.REQUEST_TIMED_OUT);
      sender.lastSequence = sequence;
      return this.write(markers);
    });
  }

  /** Appends at once, and resolves when each marker is committed or has failed. */
  write(markers: readonly AddressedMarker[]): Promise<number[]> {
    const stateTopic = this.#options.metadataCache.topic(TRANSACTION_STATE_TOPIC);
    return Promise.all(
      markers.map(async ({ marker, ...target }) => {
        // A leader that had not heard of this coordinator would go on to have writes verified by the one before.
        const knownEpoch = stateTopic?.partitions[marker.coordinatorPartition]?.leaderEpoch ?? -1;
        return knownEpoch < marker.coordinatorEpoch
          ? ErrorCode.UNKNOWN_LEADER_EPOCH
          : this.append(target, marker);
      }),
    );
  }

  /** Resolves with NONE once the marker is committed. */
  async append(
    { topic, partition, leaderEpoch }: TopicPartition & { readonly leaderEpoch?: number },
    marker: TransactionMarker,
  ): Promise<number> {
    const { replicaManager, onOffsetsMarker } = this.#options;
    try {
      const leader = replicaManager.leaderPartition(topic, partition, leaderEpoch);
      const { lastOffset } = leader.appendMarker(marker);
      if (topic === OFFSETS_TOPIC) onOffsetsMarker(partition, marker);
      return await leader.awaitCommitted(lastOffset + 1, MARKER_COMMIT_TIMEOUT_MS);
    } catch (error) {
      if (error instanceof KafkaError) return error.code;
      throw error;
    }
  }
}
