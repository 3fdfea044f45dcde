import {
  assignedPartitions,
  type Group,
  type GroupDescription,
  type GroupPosition,
  type KafkaClient,
  type Lag,
  partitionLag,
  partitionName,
  partitionsOfGroup,
  type TopicPartition,
  totalLag,
} from '@odradek/client';
import { UserError } from '@odradek/platform';
import { CONSUMER_PROTOCOL_TYPE, ListOffsetsTimestamp } from '@odradek/protocol';
import { comparePartitions } from '../common/cluster.ts';
import { offsetsAt, offsetsByName } from '../common/offsets.ts';
import { paragraphs, plural, report, table, throwProblems } from '../common/output.ts';
import type { GroupsOptions } from './command.ts';

interface Member {
  readonly memberId: string;
  readonly groupInstanceId: string | null;
  readonly clientId: string;
  readonly host: string;
  readonly partitions: readonly TopicPartition[];
}

interface Progress extends TopicPartition, GroupPosition {
  readonly lag: number | null;
  readonly memberId: string | null;
}

interface GroupReport {
  readonly group: string;
  readonly state: string;
  readonly protocol: string;
  readonly members: readonly Member[];
  /** The ids of the members that a rebalance waits for. Null if the broker does not tell. */
  readonly awaiting: readonly string[] | null;
  readonly lag: Lag;
  readonly offsets: readonly Progress[];
}

export function noSuchGroup(group: Group): UserError {
  return new UserError(`Group ${group.id} does not exist`);
}

export async function describeGroups(
  client: KafkaClient,
  groups: readonly Group[],
  options: GroupsOptions,
): Promise<void> {
  const reports: GroupReport[] = [];
  const problems: string[] = [];
  for (const group of groups) {
    const description = await group.describe();
    if (description.groupState === 'Dead') problems.push(noSuchGroup(group).message);
    else reports.push(await buildReport(client, group, description));
  }
  await report(options, reports, paragraphs(reports.flatMap((it) => format(it, options))));
  throwProblems(problems);
}

async function buildReport(
  client: KafkaClient,
  group: Group,
  description: GroupDescription,
): Promise<GroupReport> {
  const members = description.members.map(
    ({ memberId, groupInstanceId, clientId, clientHost, memberAssignment }) => ({
      memberId,
      groupInstanceId,
      clientId,
      host: clientHost,
      partitions:
        description.protocolType === CONSUMER_PROTOCOL_TYPE ? assignedPartitions(memberAssignment) : [],
    }),
  );
  const offsets = await measureLag(client, group, members);
  return {
    group: group.id,
    state: description.groupState,
    protocol: description.protocolData,
    members,
    awaiting: awaitedMembers(description),
    lag: totalLag(offsets),
    offsets,
  };
}

/** During a rebalance, Odradek leaves out the metadata of just the members that it awaits. Kafka leaves out all. */
function awaitedMembers({ groupState, members }: GroupDescription): string[] | null {
  if (!groupState.endsWith('Rebalance')) return [];
  const awaited = members.filter(({ memberMetadata }) => memberMetadata.length === 0);
  return awaited.length === members.length && members.length > 1
    ? null
    : awaited.map(({ memberId }) => memberId);
}

async function measureLag(
  client: KafkaClient,
  group: Group,
  members: readonly Member[],
): Promise<Progress[]> {
  const committed = await group.committedOffsets();
  const owners = new Map(
    members.flatMap(({ memberId, partitions }) => partitions.map((it) => [partitionName(it), memberId])),
  );
  const used = [...committed, ...members.flatMap(({ partitions }) => partitions)];
  const { topics } = await client.metadata([...new Set(used.map(({ topic }) => topic))]);
  const existing = topics.flatMap(({ name, partitions }) =>
    partitions.map(({ partitionIndex }) => ({ topic: name ?? '', partition: partitionIndex })),
  );
  const partitions = partitionsOfGroup(used, existing).sort(comparePartitions);

  const online = partitions.filter(
    ({ topic, partition }) => client.knownLeader(topic, partition) !== undefined,
  );
  const starts = offsetsByName(await offsetsAt(client, online, ListOffsetsTimestamp.EARLIEST));
  const ends = offsetsByName(await offsetsAt(client, online, ListOffsetsTimestamp.LATEST));
  const current = offsetsByName(committed);
  return partitions.map(({ topic, partition }) => {
    const name = partitionName({ topic, partition });
    const position = {
      currentOffset: current.get(name) ?? null,
      logStartOffset: starts.get(name) ?? null,
      logEndOffset: ends.get(name) ?? null,
    };
    return { topic, partition, ...position, lag: partitionLag(position), memberId: owners.get(name) ?? null };
  });
}

function describeLag({ min, max }: Lag): string {
  if (max === null) return min > 0 ? `a lag of at least ${min}` : 'an unknown lag';
  if (max === min) return `a lag of ${min}`;
  return min > 0 ? `a lag of ${min} to ${max}` : `a lag of up to ${max}`;
}

function format(
  { group, state, members, awaiting, lag, offsets }: GroupReport,
  options: GroupsOptions,
): string[][] {
  const uncommittedCount = offsets.filter(({ currentOffset }) => currentOffset === null).length;
  const summary = [
    `Group ${group} is ${state}, with ${plural(members.length, 'member')} and ${describeLag(lag)}.`,
    ...(uncommittedCount > 0
      ? [`It has committed nothing on ${plural(uncommittedCount, 'partition')}.`]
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
  });
  const offsetTable = table((options.offsets ?? !(options.members ?? options.state)) ? offsets : [], {
    TOPIC: ({ topic }) => topic,
    PARTITION: ({ partition }) => partition,
    'CURRENT-OFFSET': ({ currentOffset }) => currentOffset,
    'LOG-END-OFFSET': ({ logEndOffset }) => logEndOffset,
    LAG: (progress) => progress.lag,
    MEMBER: ({ memberId }) => memberId,
  });
  return [summary, memberTable, offsetTable];
}
