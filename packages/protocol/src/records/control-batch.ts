import { batchProducerEpoch, batchProducerId, isControlBatch } from './batch-header.ts';
import { buildBatch } from './build-batch.ts';
import { readRecords } from './read-records.ts';

// A marker is a control batch of one record. Its key is a version and a type, its value a version and the
// coordinator's epoch.
const ABORT = 0;
const COMMIT = 1;
const KEY_BYTES = 4;
const VALUE_BYTES = 6;
const AFTER_VERSION = 2;

/** Ends a producer's transaction in one partition. */
export interface TransactionMarker {
  readonly producerId: number;
  readonly producerEpoch: number;
  /** The leader epoch of the coordinator's partition of __transaction_state. */
  readonly coordinatorEpoch: number;
  readonly isCommit: boolean;
  /** From 2, `producerEpoch` is one above that of the transaction (KIP-1228). A batch does not store it. */
  readonly transactionVersion?: number;
}

export function buildMarkerBatch(marker: TransactionMarker, timestamp: number): Buffer {
  const { producerId, producerEpoch } = marker;
  const key = Buffer.alloc(KEY_BYTES);
  key.writeInt16BE(marker.isCommit ? COMMIT : ABORT, AFTER_VERSION);
  const value = Buffer.alloc(VALUE_BYTES);
  value.writeInt32BE(marker.coordinatorEpoch, AFTER_VERSION);
  const options = { producerId, producerEpoch, timestamp, isTransactional: true, isControl: true };
  return buildBatch([{ key, value }], options);
}

/** Undefined for a batch of data, a control batch of another type, and a marker that compaction has emptied. */
export function readMarker(buffer: Buffer, position = 0): TransactionMarker | undefined {
  if (!isControlBatch(buffer, position)) return undefined;
  const { key, value } = readRecords(buffer, position)[0] ?? {};
  if (!key || !value || key.length < KEY_BYTES || value.length < VALUE_BYTES) return undefined;
  const type = key.readInt16BE(AFTER_VERSION);
  if (type !== ABORT && type !== COMMIT) return undefined;
  return {
    producerId: batchProducerId(buffer, position),
    producerEpoch: batchProducerEpoch(buffer, position),
    coordinatorEpoch: value.readInt32BE(AFTER_VERSION),
    isCommit: type === COMMIT,
  };
}
