import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { RequestContext } from '../handler.ts';
import { explained, orFailure, requireGroupId } from './shared.ts';

type Shard = Awaited<ReturnType<RequestContext['broker']['groupCoordinator']['shardFor']>>;

interface Refusal {
  readonly groupId: string;
  readonly errorCode: number;
}

/** For consumer, share and streams groups alike. A group is refused if it would show a topic that the client may not see. */
export async function describeEach<Description extends object>(
  {
    groupIds,
    includeAuthorizedOperations,
  }: { groupIds: readonly string[]; includeAuthorizedOperations: boolean },
  { broker, access }: RequestContext,
  describe: (shard: Shard, groupId: string) => Description,
  topicsOf: (group: Description) => readonly string[],
): Promise<{ groups: (Description | Refusal)[] }> {
  const describeOne = async (groupId: string): Promise<Description | Refusal> => {
    const group = describe(await broker.groupCoordinator.shardFor(requireGroupId(groupId)), groupId);
    if (![...new Set(topicsOf(group))].every((name) => access.check('Describe', 'Topic', name))) {
      throw new KafkaError(
        ErrorCode.TOPIC_AUTHORIZATION_FAILED,
        'The group uses a topic that the client may not describe.',
      );
    }
    if (!includeAuthorizedOperations) return group;
    return { ...group, authorizedOperations: access.authorizedOperations('Group', groupId) };
  };
  const descriptions = [...new Set(groupIds)].map((groupId) =>
    orFailure(
      () => describeOne(groupId),
      (error) => ({ groupId, ...explained(error) }),
    ),
  );
  return { groups: await Promise.all(descriptions) };
}

export function refuseEach(
  { groupIds }: { groupIds: readonly string[] },
  errorCode: number,
): { groups: Refusal[] } {
  return { groups: groupIds.map((groupId) => ({ groupId, errorCode })) };
}
