// The records of __consumer_offsets, in Kafka's format.
import {
  bytes,
  defineMessage,
  int32,
  int64,
  optionalString,
  string,
  structs,
  uuid,
  type ValueOf,
} from '@odradek/protocol';
import type { KeyedRecord } from '../runtime/internal-log.ts';
import { decode, encode } from '../runtime/record-format.ts';

const OffsetCommitKey = defineMessage({
  name: 'OffsetCommitKey',
  versions: [0, 1],
  fields: { groupId: string, topic: string, partition: int32 },
});

const OffsetCommitValue = defineMessage({
  name: 'OffsetCommitValue',
  versions: [0, 4],
  flexibleSince: 4,
  fields: {
    offset: int64,
    leaderEpoch: int32.since(3).default(-1),
    metadata: string,
    commitTimestamp: int64,
    // -1, unless the commit named its own retention time.
    expireTimestamp: int64.since(1).until(1).default(-1),
    // Tells a topic from a later one of the same name.
    topicId: uuid.since(4).tagged(0),
  },
});

const GroupMetadataKey = defineMessage({
  name: 'GroupMetadataKey',
  versions: [2, 2],
  fields: { groupId: string },
});

const GroupMetadataValue = defineMessage({
  name: 'GroupMetadataValue',
  versions: [0, 4],
  flexibleSince: 4,
  fields: {
    protocolType: string,
    generation: int32,
    protocol: optionalString,
    leader: optionalString,
    currentStateTimestamp: int64.since(2).default(-1),
    members: structs({
      memberId: string,
      groupInstanceId: optionalString.since(3),
      clientId: string,
      clientHost: string,
      rebalanceTimeout: int32.since(1).default(-1),
      sessionTimeout: int32,
      subscription: bytes,
      assignment: bytes,
    }),
  },
});

const GROUP_VALUE_VERSION = 3;
const OFFSET_VALUE_VERSION = 4;
/** The only version with a field for the commit's own expiry. */
const EXPIRING_OFFSET_VALUE_VERSION = 1;

export type CommittedOffset = ValueOf<typeof OffsetCommitValue>;
/** A settled generation of a classic group. */
export type StoredGroup = ValueOf<typeof GroupMetadataValue>;

/** A null value deletes. */
export type GroupRecord =
  | { kind: 'offset'; topic: string; partition: number; value: CommittedOffset | null }
  | { kind: 'classic'; value: StoredGroup | null };

export function encodeRecords(groupId: string, records: readonly GroupRecord[]): KeyedRecord[] {
  return records.map((record) => {
    if (record.kind === 'classic') {
      const key = encode(GroupMetadataKey, GroupMetadataKey.maxVersion, { groupId });
      return { key, value: record.value && encode(GroupMetadataValue, GROUP_VALUE_VERSION, record.value) };
    }
    const { topic, partition, value } = record;
    const version =
      value && value.expireTimestamp >= 0 ? EXPIRING_OFFSET_VALUE_VERSION : OFFSET_VALUE_VERSION;
    const key = encode(OffsetCommitKey, OffsetCommitKey.maxVersion, { groupId, topic, partition });
    return { key, value: value && encode(OffsetCommitValue, version, value) };
  });
}

/**
 * Undefined for other kinds of record, such as those of Kafka's newer group protocols. A value too new to read
 * throws: skipping it would silently rewind a group.
 */
export function decodeRecord({ key, value }: KeyedRecord): (GroupRecord & { groupId: string }) | undefined {
  const type = key.readInt16BE();
  if (type > GroupMetadataKey.maxVersion) return undefined;
  return type <= OffsetCommitKey.maxVersion
    ? { kind: 'offset', ...decode(OffsetCommitKey, key), value: value && decode(OffsetCommitValue, value) }
    : {
        kind: 'classic',
        ...decode(GroupMetadataKey, key),
        value: value && decode(GroupMetadataValue, value),
      };
}
