import type { Broker } from '@odradek/broker';
import { type Config, isConfigUnreadable } from '@odradek/metadata';
import type { Log } from '@odradek/storage';
import type { BrokerMachine } from '../world/broker-machine.ts';
import { CommittedLog } from './committed-log.ts';
import type { HarmedLogs } from './harmed-logs.ts';
import { type FiledRecord, findFolder, readRecords } from './segment-files.ts';

const configOf = (broker: Broker, { topicId }: Log): Config =>
  broker.metadataCache.topicById(topicId)?.config ?? {};
const isCompacted = (broker: Broker, log: Log): boolean =>
  configOf(broker, log)['cleanup.policy'] === 'compact';

/** Checks what the brokers do, whatever ZooKeeper says: who leads, and what is in their files. */
export class ReplicaChecker {
  readonly #partitions = new Map<string, CommittedLog>();
  /** A restart or a move makes a new Log, so that all of its files are read again. */
  readonly #checkedUpTo = new WeakMap<Log, number>();
  readonly #compactedWhenLastSeen = new WeakSet<Log>();
  /** The ids of the topics that are or were compacted, and whether they keep their tombstones. */
  readonly #keepsEveryKey = new Map<string, boolean>();
  readonly #harmed: HarmedLogs;

  constructor(harmed: HarmedLogs) {
    this.#harmed = harmed;
  }

  /** Call it as the broker takes up a leader epoch, and from time to time while it leads. */
  observeLeader(host: string, log: Log, leaderEpoch: number): void {
    const committed = this.#committed(log);
    committed.observeLeader(host, leaderEpoch, log.logEndOffset);
    committed.observeHighWatermark(leaderEpoch, log.highWatermark);
  }

  /** Reads what has been committed since the last call. */
  observeFiles(machine: BrokerMachine): void {
    const { broker } = machine;
    if (!broker?.hasCurrentMetadata) return;
    for (const log of broker.logManager.allLogs()) {
      this.#observePolicy(broker, log);
      // Whether it is compacted is unknown for now.
      if (isConfigUnreadable(broker.metadataCache.topic(log.topic)?.config ?? {})) continue;
      if (this.#harmed.isHarmed(machine, log)) continue;
      this.#read(machine, broker, log, Math.max(this.#checkedUpTo.get(log) ?? 0, log.logStartOffset));
    }
  }

  /** Reads everything. Call it once every replica has caught up. */
  observeFinalFiles(machine: BrokerMachine): void {
    const { broker, host } = machine;
    if (!broker) return;
    for (const log of broker.logManager.allLogs()) {
      this.#observePolicy(broker, log);
      const records = this.#read(machine, broker, log, log.logStartOffset);
      if (this.#keepsEveryKey.get(log.topicId)) this.#committed(log).demandLastOfEachKey(host, records);
    }
  }

  #observePolicy(broker: Broker, log: Log): void {
    if (isCompacted(broker, log)) {
      this.#compactedWhenLastSeen.add(log);
      // A tombstone may come and go unseen, so a topic that drops them is left to the workload that wrote them.
      this.#keepsEveryKey.set(log.topicId, !('delete.retention.ms' in configOf(broker, log)));
    } else if (!this.#compactedWhenLastSeen.delete(log)) {
      return;
    }
    // Also once after a change of policy, as the cleaner may have run between the last look and the change.
    this.#committed(log).observeCompactable(log.highWatermark);
  }

  #read({ files, host }: BrokerMachine, broker: Broker, log: Log, fromOffset: number): FiledRecord[] {
    const upToOffset = Math.min(log.highWatermark, log.writtenEndOffset);
    if (upToOffset <= fromOffset) return [];
    this.#checkedUpTo.set(log, upToOffset);
    const folder = findFolder(files, log.directory, log.topicId, log.partition, log.incarnation);
    const records = folder ? readRecords(files, folder, fromOffset, upToOffset) : [];
    const committed = this.#committed(log);
    committed.observeRecords(host, records);
    if (!isCompacted(broker, log)) committed.demandEveryOffset(host, records, fromOffset, upToOffset);
    return records;
  }

  #committed({ topic, topicId, partition }: Log): CommittedLog {
    const key = `${topicId}:${partition}`;
    const committed = this.#partitions.get(key) ?? new CommittedLog(`${topic}-${partition}`);
    this.#partitions.set(key, committed);
    return committed;
  }
}
