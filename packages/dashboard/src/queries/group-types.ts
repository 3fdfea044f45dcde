import {
  Group,
  type KafkaClient,
  membersOf,
  type PartitionOffset,
  type TopicPartition,
} from '@odradek/client';
import { CONSUMER_PROTOCOL_TYPE } from '@odradek/protocol';
import type { BrokerDetail } from '../observe/broker-poller.ts';
import { partitionsByTopic } from './lists.ts';

// All that differs between the types of group.

export type GroupSummary = BrokerDetail['groups']['groups'][number];

export interface MemberFacts {
  readonly memberId: string;
  readonly instanceId: string | null;
  readonly clientId: string;
  readonly host: string;
  readonly partitions: readonly TopicPartition[];
  /** In words. Null if the coordinator does not tell. */
  readonly holds: readonly string[] | null;
}

export interface GroupFacts {
  readonly assignor: string;
  readonly members: readonly MemberFacts[];
  readonly offsetName: string;
  readonly offsets: readonly PartitionOffset[];
}

type GroupReader = (client: KafkaClient, groupId: string) => Promise<GroupFacts>;

async function readConsumers(client: KafkaClient, groupId: string): Promise<GroupFacts> {
  const group = new Group(client, groupId);
  const [description, offsets] = await Promise.all([group.describe(), group.committedOffsets()]);
  // Another protocol's assignment is opaque, and a classic group's is withheld while it rebalances.
  const isTold = description.protocolType === CONSUMER_PROTOCOL_TYPE;
  const isRebalancing = description.groupState.endsWith('Rebalance');
  return {
    assignor: description.protocolData,
    members: membersOf(description).map(({ groupInstanceId, partitions, ...member }) => ({
      ...member,
      instanceId: groupInstanceId,
      partitions,
      holds: isTold && (partitions.length > 0 || !isRebalancing) ? partitionsByTopic(partitions) : null,
    })),
    offsetName: 'Committed offset',
    offsets,
  };
}

const READERS: Partial<Record<string, GroupReader>> = { classic: readConsumers, consumer: readConsumers };

export async function readGroup(client: KafkaClient, { type, groupId }: GroupSummary): Promise<GroupFacts> {
  const read = READERS[type];
  if (!read) throw new Error(`the dashboard cannot describe a group of type ${type}`);
  return read(client, groupId);
}
