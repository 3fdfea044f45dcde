import {
  batchBaseOffset,
  batchLastOffset,
  ErrorCode,
  type InflationAllowance,
  KafkaError,
  recompressBatch,
  validateProducedBatch,
} from '@odradek/protocol';
import type { LogConfig } from '../config.ts';

/** Holds a producer's batch to the topic's rules, and returns it in the form that the log stores. */
export function prepareProducedBatch(
  batch: Buffer,
  config: LogConfig,
  nowMs: number,
  isFromCoordinator: boolean,
  inflation?: InflationAllowance,
): Buffer {
  validateProducedBatch(batch, {
    nowMs,
    inflation,
    isFromCoordinator,
    maxBatchBytes: config.maxMessageBytes,
    maxDecompressedRecordBytes: config.maxDecompressedRecordBytes,
    requireKeys: config.cleanupPolicy.includes('compact'),
    useLogAppendTime: config.timestampType === 'LogAppendTime',
    timestampBeforeMaxMs: config.timestampBeforeMaxMs,
    timestampAfterMaxMs: config.timestampAfterMaxMs,
  });
  const stored = inTopicCodec(batch, config);
  if (stored.length > config.segmentBytes) {
    const message = `The batch has ${stored.length} bytes, and segment.bytes is ${config.segmentBytes}`;
    throw new KafkaError(ErrorCode.RECORD_LIST_TOO_LARGE, message);
  }
  return stored;
}

function inTopicCodec(
  batch: Buffer,
  { compressionType, compressionLevels, maxMessageBytes }: LogConfig,
): Buffer {
  if (compressionType === 'producer') return batch;
  const compression = compressionType === 'uncompressed' ? 'none' : compressionType;
  const stored = recompressBatch(batch, compression, compressionLevels[compressionType]);
  if (stored.length <= maxMessageBytes) return stored;
  const message = `As ${compressionType}, the batch has ${stored.length} bytes, and max.message.bytes is ${maxMessageBytes}`;
  throw new KafkaError(ErrorCode.MESSAGE_TOO_LARGE, message);
}

/** Replicated batches may leave gaps, but must not overlap each other or the log. */
export function assertAscending(batches: readonly Buffer[], fromOffset: number): void {
  let nextOffset = fromOffset;
  for (const batch of batches) {
    const baseOffset = batchBaseOffset(batch);
    if (baseOffset < nextOffset || batchLastOffset(batch) < baseOffset) {
      const message = `A replicated batch starts at offset ${baseOffset}, but the log has reached ${nextOffset}`;
      throw new KafkaError(ErrorCode.CORRUPT_MESSAGE, message);
    }
    nextOffset = batchLastOffset(batch) + 1;
  }
}
