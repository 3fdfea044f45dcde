export * from './acl-codes.ts';
export { QuotaMatchType } from './apis/describe-client-quotas.ts';
export * from './apis/index.ts';
export * as PUBLIC_APIS from './apis/index.ts';
export * from './apis/private.ts';
export * from './constants.ts';
export * from './consumer-protocol.ts';
export * from './crc32c.ts';
export * from './error-codes.ts';
export * from './errors.ts';
export * from './lazy-library.ts';
export * from './sasl.ts';
export * from './unserved-apis.ts';
export * from './apis/streams-fields.ts';
export * from './transaction-versions.ts';

export type { Api, RequestInput, RequestOf, ResponseInput, ResponseOf } from './schema/api.ts';
export {
  array,
  boolean,
  bytes,
  int16,
  int32,
  int64,
  int8,
  optionalString,
  string,
  struct,
  structs,
  uuid,
  ZERO_UUID,
} from './schema/fields.ts';
export { defineMessage, type InputOf, type Message, type ValueOf } from './schema/message.ts';
export * from './schema/coded-names.ts';
export * from './schema/resources.ts';

export { FrameReader } from './wire/frame-reader.ts';
export * from './wire/framing.ts';
export { readInt64, writeInt64 } from './wire/int64.ts';
export { type EntryAllowance, MAX_STRING_BYTES } from './wire/limits.ts';
export { totalBytes } from './wire/writer.ts';

export { DecompressionLimitError } from './compression/codec.ts';
export { type Compression, COMPRESSIONS, MAX_DECOMPRESSED_BYTES } from './compression/compression.ts';
export {
  BATCH_HEADER_BYTES,
  batchBaseOffset,
  batchBaseSequence,
  batchChecksum,
  batchCompression,
  batchDeleteHorizonMs,
  batchLastOffset,
  batchLastSequence,
  batchLeaderEpoch,
  batchMaxTimestamp,
  batchProducerEpoch,
  batchProducerId,
  batchRecordCount,
  batchSizeBytes,
  type InflationAllowance,
  isBatchIntact,
  isCompressedBatch,
  isControlBatch,
  isTransactionalBatch,
  splitBatches,
  stampBatch,
} from './records/batch-header.ts';
export * from './records/build-batch.ts';
export * from './records/control-batch.ts';
export * from './records/read-records.ts';
export type { RecordHeader } from './records/record-cursor.ts';
export * from './records/validate-batch.ts';
