import {
  type DescribedMember,
  type GroupDescription,
  groupFor,
  type GroupOffset,
  type KafkaClient,
  membersOf,
} from '@odradek/client';
import { CONSUMER_PROTOCOL_TYPE } from '@odradek/protocol';
import type { BrokerDetail } from '../observe/broker-poller.ts';
import { partitionsByTopic } from './lists.ts';

// All that differs between the types of group.

const MAX_TASKS = 50;

export type GroupSummary = BrokerDetail['groups']['groups'][number];

/** In words. Null if the coordinator does not tell. */
type Holdings = readonly string[] | null;

export interface GroupFacts {
  readonly assignor: string;
  readonly members: readonly (DescribedMember & { readonly holds: Holdings })[];
  readonly offsetName: string;
  readonly offsets: readonly GroupOffset[];
}

interface GroupType {
  readonly offsetName: string;
  readonly holdings: (member: DescribedMember, group: GroupDescription) => Holdings;
}

const CONSUMERS: GroupType = {
  offsetName: 'Committed offset',
  holdings: ({ partitions }) => partitionsByTopic(partitions),
};

const TYPES: Record<GroupDescription['groupType'], GroupType> = {
  consumer: CONSUMERS,
  classic: {
    ...CONSUMERS,
    // Another protocol's assignment is opaque, and one may be withheld during a rebalance.
    holdings: ({ partitions }, { protocolType, groupState }) =>
      protocolType !== CONSUMER_PROTOCOL_TYPE || (partitions.length === 0 && groupState.endsWith('Rebalance'))
        ? null
        : partitionsByTopic(partitions),
  },
  share: { ...CONSUMERS, offsetName: 'Start offset' },
  streams: {
    ...CONSUMERS,
    holdings: ({ tasks, partitions }) => [
      ...nameTasks('active', tasks?.active),
      ...nameTasks('standby', tasks?.standby),
      ...partitionsByTopic(partitions),
    ],
  },
};

const isKnownType = (type: string): type is keyof typeof TYPES => Object.hasOwn(TYPES, type);

function nameTasks(role: string, tasks: readonly string[] = []): string[] {
  const rest = tasks.length > MAX_TASKS ? ` and ${tasks.length - MAX_TASKS} more` : '';
  return tasks.length === 0 ? [] : [`${role} tasks ${tasks.slice(0, MAX_TASKS).join(', ')}${rest}`];
}

export async function readGroup(client: KafkaClient, { type, groupId }: GroupSummary): Promise<GroupFacts> {
  if (!isKnownType(type)) throw new Error(`the dashboard cannot describe a group of type ${type}`);
  const group = groupFor(client, { groupId, groupType: type });
  const [description, offsets] = await Promise.all([group.describe(), group.committedOffsets()]);
  const { offsetName, holdings } = TYPES[type];
  return {
    assignor: description.protocolData,
    members: membersOf(description).map((member) => ({ ...member, holds: holdings(member, description) })),
    offsetName,
    offsets,
  };
}
