// What the records of consumer, share and streams groups have in common. A key's version is its type.
import { array, defineMessage, int32, int64, type Message, string, structs, uuid } from '@odradek/protocol';

export const FLEXIBLE = { versions: [0, 0], flexibleSince: 0 } as const;
export const topicPartitions = structs({ topicId: uuid, partitions: array(int32) });
/** For each partition, the epoch at which the member got it. */
export const assignmentEpochs = array(int32).nullable().default(null).tagged(0);

const OF_GROUP = { groupId: string };
const OF_MEMBER = { groupId: string, memberId: string };

export function groupKey(name: string, type: number): Message<Record<keyof typeof OF_GROUP, string>> {
  return defineMessage({ name, versions: [type, type], fields: OF_GROUP });
}

export function memberKey(name: string, type: number): Message<Record<keyof typeof OF_MEMBER, string>> {
  return defineMessage({ name, versions: [type, type], fields: OF_MEMBER });
}

export const TargetEpochValue = defineMessage({
  name: 'TargetAssignmentMetadataValue',
  ...FLEXIBLE,
  fields: { assignmentEpoch: int32, assignmentTimestamp: int64.tagged(0) },
});

export const TargetValue = defineMessage({
  name: 'TargetAssignmentMemberValue',
  ...FLEXIBLE,
  fields: { topicPartitions },
});
