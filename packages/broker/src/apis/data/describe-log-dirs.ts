import { DescribeLogDirsApi, ErrorCode } from '@odradek/protocol';
import type { Log, LogManager } from '@odradek/storage';
import { defineHandler } from '../handler.ts';

interface ReplicaInfo {
  readonly partitionIndex: number;
  readonly partitionSize: number;
  readonly offsetLag: number;
  readonly isFutureKey: boolean;
}

export const describeLogDirsHandler = defineHandler({
  api: DescribeLogDirsApi,
  authorization: [{ needs: 'Describe', on: 'Cluster' }],

  handle({ topics }, { broker: { logManager } }) {
    const keys = topics?.flatMap(({ topic, partitions }) => partitions.map((index) => `${topic}:${index}`));
    const wanted = keys && new Set(keys);
    const isWanted = (log: Log): boolean => wanted?.has(`${log.topic}:${log.partition}`) ?? true;
    return {
      results: logManager
        .describeDirectories()
        .map(({ path, online, logs, futureLogs, totalBytes, usableBytes }) =>
          online
            ? {
                logDir: path,
                totalBytes,
                usableBytes,
                topics: byTopic([...logs, ...futureLogs].filter(isWanted), logManager),
              }
            : { logDir: path, errorCode: ErrorCode.KAFKA_STORAGE_ERROR },
        ),
    };
  },

  errorResponse: (_request, errorCode) => ({ errorCode }),
});

function byTopic(
  logs: readonly Log[],
  logManager: LogManager,
): { name: string; partitions: ReplicaInfo[] }[] {
  const topics = new Map<string, ReplicaInfo[]>();
  for (const log of logs) {
    const current = logManager.getLog(log.topicId, log.partition);
    const partitions = topics.get(log.topic) ?? [];
    partitions.push({
      partitionIndex: log.partition,
      partitionSize: log.sizeBytes,
      // A current log never trails its own high watermark, so only a future log can lag.
      offsetLag: Math.max((current ?? log).logEndOffset - log.logEndOffset, 0),
      isFutureKey: log !== current,
    });
    topics.set(log.topic, partitions);
  }
  return Array.from(topics, ([name, partitions]) => ({ name, partitions }));
}
