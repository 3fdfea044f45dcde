import {
  type DescribedMember,
  type Group,
  type GroupDescription,
  type GroupProgress,
  type KafkaClient,
  type Lag,
  measureProgress,
  membersOf,
  partitionName,
  totalLag,
} from '@odradek/client';
import { UserError } from '@odradek/platform';
import { comparePartitions } from '../common/cluster.ts';
import { mapInFlight } from '../common/in-flight.ts';
import { paragraphs, plural, report, table, throwProblems } from '../common/output.ts';
import type { GroupsOptions } from './command.ts';

export interface GroupReport {
  readonly group: string;
  readonly type: string;
  readonly state: string;
  readonly protocol: string;
  readonly members: readonly DescribedMember[];
  /** The ids of the members that a rebalance waits for. Null if the broker does not tell. */
  readonly awaiting: readonly string[] | null;
  readonly lag: Lag;
  readonly offsets: readonly GroupProgress[];
}

export function noSuchGroup(group: Group): UserError {
  return new UserError(`Group ${group.id} does not exist`);
}

export async function describeGroups(
  client: KafkaClient,
  groups: readonly Group[],
  options: GroupsOptions,
): Promise<void> {
  const found = await mapInFlight(groups, async (group) => {
    const description = await group.describe();
    return description.groupState === 'Dead' ? undefined : buildReport(client, description, group.brokerId);
  });
  const reports = found.filter((each) => each !== undefined);
  await report(options, reports, paragraphs(reports.flatMap((it) => format(it, options))));
  throwProblems(groups.filter((_, index) => !found[index]).map((group) => noSuchGroup(group).message));
}

export async function buildReport(
  client: KafkaClient,
  description: GroupDescription,
  coordinatorId: number | undefined,
): Promise<GroupReport> {
  const members = membersOf(description);
  const offsets = (await measureProgress(client, description, coordinatorId)).sort(comparePartitions);
  return {
    group: description.groupId,
    type: description.groupType,
    state: description.groupState,
    protocol: description.protocolData,
    members,
    awaiting: description.awaitedMembers,
    lag: totalLag(offsets),
    offsets,
  };
}

function describeLag({ min, max }: Lag): string {
  if (max === null) return min > 0 ? `a lag of at least ${min}` : 'an unknown lag';
  if (max === min) return `a lag of ${min}`;
  return min > 0 ? `a lag of ${min} to ${max}` : `a lag of up to ${max}`;
}

function format(
  { group, type, state, protocol, members, awaiting, lag, offsets }: GroupReport,
  options: GroupsOptions,
): string[][] {
  const uncommittedCount = offsets.filter(({ currentOffset }) => currentOffset === null).length;
  const summary = [
    `Group ${group} is ${state}, with ${plural(members.length, 'member')} and ${describeLag(lag)}.`,
    ...(type === 'classic' ? [] : [`It uses the ${type} protocol, with the ${protocol} assignor.`]),
    ...(state === 'NotReady'
      ? ['A topic of its topology is missing, or has the wrong number of partitions.']
      : []),
    ...(uncommittedCount > 0
      ? [
          `It has ${type === 'share' ? 'read' : 'committed'} nothing on ${plural(uncommittedCount, 'partition')}.`,
        ]
      : []),
    ...members
      .filter(({ memberId }) => awaiting?.includes(memberId) ?? true)
      .map(
        ({ memberId, clientId, host }) =>
          `The rebalance ${awaiting ? 'awaits' : 'may await'} ${memberId} (client ${clientId} at ${host}).`,
      ),
  ];
  const memberTable = table(options.members ? members : [], {
    MEMBER: ({ memberId }) => memberId,
    INSTANCE: ({ groupInstanceId }) => groupInstanceId,
    CLIENT: ({ clientId }) => clientId,
    HOST: ({ host }) => host,
    PARTITIONS: ({ partitions }) => partitions.map(partitionName),
    ...(type === 'streams' && {
      'ACTIVE-TASKS': ({ tasks }) => tasks?.active ?? [],
      'STANDBY-TASKS': ({ tasks }) => tasks?.standby ?? [],
    }),
  });
  const offsetTable = table((options.offsets ?? !(options.members ?? options.state)) ? offsets : [], {
    TOPIC: ({ topic }) => topic,
    PARTITION: ({ partition }) => partition,
    [type === 'share' ? 'START-OFFSET' : 'CURRENT-OFFSET']: ({ currentOffset }) => currentOffset,
    'LOG-END-OFFSET': ({ logEndOffset }) => logEndOffset,
    LAG: (progress) => progress.lag,
    MEMBER: ({ memberId }) => memberId,
  });
  return [summary, memberTable, offsetTable];
}
