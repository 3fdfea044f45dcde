import { ErrorCode, KafkaError } from '@odradek/protocol';

/** Membership needs a group id. Offsets may be kept under the empty one, as old clients did. */
export function requireGroupId(groupId: string): string {
  if (groupId === '') throw new KafkaError(ErrorCode.INVALID_GROUP_ID);
  return groupId;
}

/** For requests about several groups, where one group's failure must not fail the others. */
export async function orFailure<T>(work: () => Promise<T>, failure: (error: KafkaError) => T): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof KafkaError) return failure(error);
    throw error;
  }
}
