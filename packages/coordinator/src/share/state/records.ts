// The records of __share_group_state, in Kafka's format. Each is a snapshot, which holds all that is known of its
// share partition. Kafka's updates are never written, since compaction would keep only the last of them.
import { defineMessage, int16, int32, int64, int8, string, structs, uuid } from '@odradek/protocol';
import type { KeyedRecord } from '../../runtime/internal-log.ts';
import { decode, encode } from '../../runtime/record-format.ts';
import { deliveryCompleteCount, type SharePartitionKey } from '../progress.ts';
import { NO_LOG_EPOCH, type ShareState } from './transitions.ts';

const INT32_EPOCHS = 2 ** 31;

const ShareSnapshotKey = defineMessage({
  name: 'ShareSnapshotKey',
  versions: [0, 0],
  fields: { groupId: string, topicId: uuid, partition: int32 },
});

const ShareSnapshotValue = defineMessage({
  name: 'ShareSnapshotValue',
  versions: [0, 0],
  flexibleSince: 0,
  fields: {
    snapshotEpoch: int32,
    stateEpoch: int32,
    leaderEpoch: int32,
    startOffset: int64,
    deliveryCompleteCount: int32.default(-1).tagged(0),
    createTimestamp: int64,
    writeTimestamp: int64,
    batches: structs({ firstOffset: int64, lastOffset: int64, deliveryState: int8, deliveryCount: int16 }),
    // A state epoch is an offset of __consumer_offsets, which may outgrow Kafka's field. Kafka skips the tag.
    stateEpochWraps: int32.tagged(10_000),
    logEpoch: int32.default(NO_LOG_EPOCH).tagged(10_001),
  },
});

/** Undefined forgets the share partition. */
export function snapshotRecord(
  key: SharePartitionKey,
  state: ShareState | undefined,
  timestampMs: number,
): KeyedRecord {
  const value =
    state &&
    encode(ShareSnapshotValue, 0, {
      leaderEpoch: state.leaderEpoch,
      logEpoch: state.logEpoch,
      startOffset: state.startOffset,
      batches: state.batches,
      stateEpoch: state.stateEpoch % INT32_EPOCHS,
      stateEpochWraps: Math.floor(state.stateEpoch / INT32_EPOCHS) || undefined,
      deliveryCompleteCount: Math.min(deliveryCompleteCount(state), INT32_EPOCHS - 1),
      createTimestamp: timestampMs,
      writeTimestamp: timestampMs,
    });
  return { key: encode(ShareSnapshotKey, 0, key), value: value ?? null };
}

/** Throws for a record that it cannot read: to skip one would deliver accepted records again. */
export function decodeSnapshot(record: KeyedRecord): { key: SharePartitionKey; state?: ShareState } {
  const key = decode(ShareSnapshotKey, record.key);
  if (!record.value) return { key };
  const value = decode(ShareSnapshotValue, record.value);
  const { leaderEpoch, logEpoch, startOffset, batches } = value;
  const stateEpoch = value.stateEpochWraps * INT32_EPOCHS + value.stateEpoch;
  return { key, state: { stateEpoch, leaderEpoch, logEpoch, startOffset, batches } };
}
