import { resolve } from 'node:path';
import { describeRanges, type LogManager } from '@odradek/storage';
import type { ReplicationContext } from '../context.ts';
import type { FinishedRepair } from '../describe.ts';
import { NO_EPOCH } from '../partition/divergence.ts';
import type { Partition } from '../partition/partition.ts';
import { Throttle } from '../throttle.ts';
import { AbstractFetcherManager } from './abstract-fetcher-manager.ts';
import type { SourceBroker } from './abstract-fetcher-thread.ts';
import { ReplicaAlterLogDirsThread } from './replica-alter-log-dirs-thread.ts';

/** Left for the other logs of a directory while a repair makes its copy. */
const SPARE_BYTES = 16 * 1024 * 1024;
const MAX_RECENT_REPAIRS = 20;

/**
 * Moves replicas between this broker's log directories. The future log follows the current one as a follower
 * would, whoever leads, and replaces it once their ends are equal. A repair is a move within one directory.
 */
export class ReplicaAlterLogDirsManager extends AbstractFetcherManager<ReplicaAlterLogDirsThread> {
  /** Newest first. */
  recentRepairs: readonly FinishedRepair[] = [];
  readonly #logManager: LogManager;
  readonly #throttle: Throttle;
  readonly #self: SourceBroker;
  readonly #onReplaced: (partition: Partition) => void;

  constructor(
    context: ReplicationContext,
    logManager: LogManager,
    onReplaced: (partition: Partition) => void,
  ) {
    super(context, 'ReplicaAlterLogDirsManager', 'ReplicaAlterLogDirs', context.settings.logDirMoverCount);
    this.#logManager = logManager;
    this.#onReplaced = onReplaced;
    this.#throttle = new Throttle(context.platform.clock, () => context.settings.logDirMoveBytesPerSecond);
    const { brokerId: id, incarnationId } = context.credentials;
    this.#self = { id, incarnationId, replicationEndpoint: { host: '', port: 0 } };
  }

  override createFetcherThread(fetcherId: number, sourceBroker: SourceBroker): ReplicaAlterLogDirsThread {
    return new ReplicaAlterLogDirsThread({
      ...this.threadOptions(fetcherId, sourceBroker),
      throttle: this.#throttle,
      hasRoomFor: (log) => this.#logManager.usableBytes(log.directory) >= log.sizeBytes + SPARE_BYTES,
      onCaughtUp: (partition) => this.#finishMove(partition),
    });
  }

  /** A move to elsewhere is discarded, so naming the present directory cancels one. Throws KafkaError. */
  move(partition: Partition, path: string): void {
    const directory = resolve(path);
    if (partition.futureLog && partition.futureLog.directory !== directory) {
      this.stopMove(partition);
      this.#logManager.abortFutureLog(partition.log);
    }
    if (partition.log.directory === directory) return;
    if (!partition.futureLog) {
      this.#logManager.createFutureLog(partition.log, directory);
      this.context.platform.logger.info(`Moving ${partition.name} to ${directory}`);
    }
    this.resumeMove(partition);
  }

  /** A move that is under way repairs the log too. Throws KafkaError. */
  repair(partition: Partition): void {
    const { log } = partition;
    if (!this.#logManager.getFutureLog(log.topicId, log.partition))
      this.#logManager.createFutureLog(log, log.directory);
    this.resumeMove(partition);
  }

  /** Takes up a future log, if there is one: new, found at the start, or left by a failed attempt. */
  resumeMove(partition: Partition): void {
    partition.futureLog = this.#logManager.getFutureLog(partition.topicId, partition.partition);
    if (!partition.futureLog) return;
    partition.futureLog.configure(partition.hostedTopic.logConfig);
    this.addFetcherForPartitions(new Map([[partition, { sourceBroker: this.#self, leaderEpoch: NO_EPOCH }]]));
  }

  stopMove(partition: Partition): void {
    if (!partition.futureLog) return;
    this.removeFetcherForPartitions([partition]);
    this.shutdownIdleFetcherThreads();
    partition.futureLog = undefined;
  }

  #finishMove(partition: Partition): void {
    const { log: old, givenUpRanges } = partition;
    const log = this.#logManager.replaceWithFutureLog(old);
    this.stopMove(partition);
    partition.replaceLog(log);
    const { logger, clock } = this.context.platform;
    if (old.directory !== log.directory) logger.info(`Moved ${partition.name} to ${log.directory}`);
    const { topic, damagedRanges: ranges } = old;
    if (ranges.length > 0) {
      const loss = givenUpRanges.length > 0 ? `, giving up ${describeRanges(givenUpRanges)}` : '';
      logger.info(`Repaired offsets ${describeRanges(ranges)} of ${partition.name}${loss}`);
      const repair = {
        topic,
        partition: old.partition,
        ranges,
        givenUpRanges,
        finishedAtMs: Math.floor(clock.nowMs()),
      };
      this.recentRepairs = [repair, ...this.recentRepairs].slice(0, MAX_RECENT_REPAIRS);
      this.context.counters.repairs++;
    }
    this.#onReplaced(partition);
  }
}
