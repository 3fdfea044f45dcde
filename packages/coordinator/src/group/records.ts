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
  type Message,
  type ValueOf,
} from '@odradek/protocol';
import type { KeyedRecord } from '../runtime/internal-log.ts';
import { decode, encode } from '../runtime/record-format.ts';
import { CONSUMER_FORMATS } from './consumer/records.ts';
import type { EpochGroupType } from './settings.ts';
import { SHARE_FORMATS } from './share/records.ts';
import { STREAMS_FORMATS } from './streams/records.ts';

const OffsetCommitKey = defineMessage({
  name: 'OffsetCommitKey',
  versions: [0, 1],
  fields: { groupId: string, topic: string, partition: int32 },
});

const commitFields = {
  offset: int64,
  leaderEpoch: int32.since(3).default(-1),
  metadata: string,
  commitTimestamp: int64,
  // -1, unless the commit named its own retention time.
  expireTimestamp: int64.since(1).until(1).default(-1),
};

/**
 * The topic's id tells it from a later one of the same name. Kafka has it only in version 4, which older monitors
 * of lag cannot read. So it follows Kafka's fields of version 3, where no other reader looks.
 */
const OffsetCommitValue = defineMessage({
  name: 'OffsetCommitValue',
  versions: [0, 3],
  fields: { ...commitFields, topicId: uuid.since(3) },
});

/** As Kafka 4.1 and Odradek 0.2 write it. */
const TaggedOffsetCommitValue = defineMessage({
  name: 'OffsetCommitValue',
  versions: [4, 4],
  flexibleSince: 4,
  fields: { ...commitFields, topicId: uuid.tagged(0) },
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
const OFFSET_VALUE_VERSION = 3;
/** The only version with a field for the commit's own expiry. */
const EXPIRING_OFFSET_VALUE_VERSION = 1;

export type CommittedOffset = ValueOf<typeof OffsetCommitValue>;
/** A settled generation of a classic group. */
export type StoredGroup = ValueOf<typeof GroupMetadataValue>;

const FORMATS = {
  offset: { key: OffsetCommitKey, value: OffsetCommitValue },
  classic: { key: GroupMetadataKey, value: GroupMetadataValue },
  ...CONSUMER_FORMATS,
  ...SHARE_FORMATS,
  ...STREAMS_FORMATS,
};
type Formats = typeof FORMATS;
type Kind = keyof Formats;

/** Its kind, what its key has beside the group's id, and its value. A null value deletes. */
export type GroupRecord = {
  [K in Kind]: { kind: K; value: ValueOf<Formats[K]['value']> | null } & Omit<
    ValueOf<Formats[K]['key']>,
    'groupId'
  >;
}[Kind];

/** By the version of the key. */
const KINDS = new Map<number, Kind>(
  Object.entries(FORMATS).flatMap(([kind, { key }]) =>
    [key.minVersion, key.maxVersion].map((type) => [type, kind as Kind] as const),
  ),
);

/** The type of group whose membership a record is part of. */
export function groupTypeOf({ kind }: GroupRecord): 'classic' | EpochGroupType {
  if (kind in CONSUMER_FORMATS) return 'consumer';
  if (kind in STREAMS_FORMATS) return 'streams';
  return kind in SHARE_FORMATS ? 'share' : 'classic';
}

export function encodeRecords(groupId: string, records: readonly GroupRecord[]): KeyedRecord[] {
  return records.map((record) => {
    const { key, value }: { key: Message; value: Message } = FORMATS[record.kind];
    return {
      key: encode(key, key.maxVersion, { groupId, ...record }),
      value: record.value && encode(value, valueVersion(record), withoutNullTags(record)),
    };
  });
}

function valueVersion(record: GroupRecord): number {
  if (record.kind !== 'offset') return record.kind === 'classic' ? GROUP_VALUE_VERSION : 0;
  return record.value && record.value.expireTimestamp >= 0
    ? EXPIRING_OFFSET_VALUE_VERSION
    : OFFSET_VALUE_VERSION;
}

/** Kafka writes a tagged struct that is null by leaving it out. */
function withoutNullTags({ kind, value }: GroupRecord): unknown {
  return kind === 'member'
    ? { ...value, classicMemberMetadata: value?.classicMemberMetadata ?? undefined }
    : value;
}

/**
 * Undefined for a kind of record that is unknown here. A value too new to read throws:
 * skipping it would silently rewind a group.
 */
export function decodeRecord({ key, value }: KeyedRecord): (GroupRecord & { groupId: string }) | undefined {
  const kind = KINDS.get(key.readInt16BE());
  if (!kind) return undefined;
  const format: { key: Message; value: Message } = FORMATS[kind];
  const fields = decode(format.key, key) as { groupId: string };
  const isTagged = kind === 'offset' && value?.readInt16BE() === TaggedOffsetCommitValue.maxVersion;
  const message = isTagged ? TaggedOffsetCommitValue : format.value;
  return { kind, ...fields, value: value && decode(message, value) } as GroupRecord & typeof fields;
}
