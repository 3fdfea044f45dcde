// The records of __consumer_offsets, in Kafka's format.
import type { TopicPartition } from '@odradek/metadata';
import { bytes, defineMessage, int32, int64, optionalString, string, structs, uuid } from '@odradek/protocol';
import type { KeyedRecord } from '../runtime/internal-log.ts';
import { decode, encode } from '../runtime/record-format.ts';
import type { StoredGroup } from './membership/stored-group.ts';
import type { CommittedOffset } from './offsets/committed-offsets.ts';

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
    expireTimestamp: int64.since(1).until(1).default(-1),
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

/** A null value deletes. */
export type GroupRecord =
  | ({ kind: 'offset'; groupId: string; value: CommittedOffset | null } & TopicPartition)
  | { kind: 'group'; groupId: string; value: StoredGroup | null };

export function offsetRecord(
  groupId: string,
  { topic, partition }: TopicPartition,
  value: CommittedOffset | null,
): KeyedRecord {
  const version = value && value.expireTimestamp >= 0 ? EXPIRING_OFFSET_VALUE_VERSION : OFFSET_VALUE_VERSION;
  return {
    key: encode(OffsetCommitKey, OffsetCommitKey.maxVersion, { groupId, topic, partition }),
    value: value && encode(OffsetCommitValue, version, value),
  };
}

export function groupRecord(groupId: string, value: StoredGroup | null): KeyedRecord {
  return {
    key: encode(GroupMetadataKey, GroupMetadataKey.maxVersion, { groupId }),
    value: value && encode(GroupMetadataValue, GROUP_VALUE_VERSION, value),
  };
}

/**
 * Undefined for other kinds of record, such as those of Kafka's newer group protocols. A value too new to read
 * throws: skipping it would silently rewind a group.
 */
export function decodeRecord({ key, value }: KeyedRecord): GroupRecord | undefined {
  const kind = key.readInt16BE();
  if (kind <= OffsetCommitKey.maxVersion) {
    return {
      kind: 'offset',
      ...decode(OffsetCommitKey, key),
      value: value && decode(OffsetCommitValue, value),
    };
  }
  if (kind === GroupMetadataKey.maxVersion) {
    return {
      kind: 'group',
      ...decode(GroupMetadataKey, key),
      value: value && decode(GroupMetadataValue, value),
    };
  }
  return undefined;
}
