import {
  Group,
  type KafkaClient,
  membersOf,
  partitionLag,
  partitionName,
  partitionsOfGroup,
  totalLag,
} from '@odradek/client';
import { clientAddress, createClient } from '@odradek/observer';
import { UserError } from '@odradek/platform';
import { type KafkaRecord, ListOffsetsTimestamp } from '@odradek/protocol';
import type { PartitionView } from '../messages.ts';
import type { GroupView, Query, QueryCalls, RecordView } from '../query-messages.ts';
import type { ClusterObserver } from './cluster-observer.ts';
import { openTransactions } from './open-transactions.ts';
import type { ZooKeeperWatcher } from './zookeeper-watcher.ts';

const MAX_GROUPS = 200;
const MAX_GROUP_PARTITIONS = 100;
const MAX_RECORDS = 50;
const MAX_RECORD_PARTITIONS = 20;
const MAX_TEXT_BYTES = 1024;

export async function answerQuery(
  observer: ClusterObserver,
  zookeeper: ZooKeeperWatcher,
  query: Query,
): Promise<QueryCalls[keyof QueryCalls]['result']> {
  switch (query.type) {
    case 'groups':
      observer.requireDetail();
      return listGroups(observer);
    case 'transactions':
      observer.requireDetail();
      return openTransactions(observer);
    case 'znode':
      return zookeeper.readZnode(query.path);
    case 'records':
      return latestRecords(observer, query.topic, query.partition);
  }
}

export function runningAddresses(observer: ClusterObserver): string[] {
  const addresses = observer.brokers
    .filter(({ status }) => status === 'running')
    .flatMap(({ registration }) => clientAddress(registration, observer.security) ?? []);
  if (addresses.length === 0) throw new UserError('No broker is running.');
  return addresses;
}

async function withClient<T>(
  observer: ClusterObserver,
  use: (client: KafkaClient) => Promise<T>,
): Promise<T> {
  const client = createClient(runningAddresses(observer), observer.security);
  try {
    return await use(client);
  } finally {
    client.close();
  }
}

export function listGroups(observer: ClusterObserver): Promise<GroupView[]> {
  const groups = observer.brokers
    .filter(({ status }) => status === 'running')
    .flatMap(({ detail, registration }) => detail?.groups.map((group) => ({ ...group, registration })) ?? [])
    .sort((left, right) => left.groupId.localeCompare(right.groupId))
    .slice(0, MAX_GROUPS);
  return withClient(observer, (client) =>
    Promise.all(
      groups.map(async ({ groupId, state, memberCount, registration }) => ({
        groupId,
        state,
        memberCount,
        coordinatorId: registration.id,
        ...(await measureLag(observer, new Group(client, groupId))),
      })),
    ),
  );
}

async function measureLag(
  observer: ClusterObserver,
  group: Group,
): Promise<Pick<GroupView, 'lag' | 'partitions'>> {
  const [description, committed] = await Promise.all([group.describe(), group.committedOffsets()]);
  const assigned = membersOf(description).flatMap(({ partitions }) => partitions);
  const offsets = new Map(committed.map((it) => [partitionName(it), it.offset]));
  const partitions = partitionsOfGroup([...assigned, ...committed], [...observer.partitions.values()]);
  const positions = partitions.map(({ topic, partition }) => {
    const name = partitionName({ topic, partition });
    const log = observer.leaderReplica(name);
    return {
      topic,
      partition,
      currentOffset: offsets.get(name) ?? null,
      logStartOffset: log?.logStartOffset ?? null,
      logEndOffset: log?.highWatermark ?? null,
    };
  });
  return {
    lag: totalLag(positions),
    partitions: positions
      .map(({ topic, partition, ...position }) => ({
        topic,
        partition,
        committedOffset: position.currentOffset,
        lag: partitionLag(position),
      }))
      .sort((left, right) => (right.lag ?? 0) - (left.lag ?? 0))
      .slice(0, MAX_GROUP_PARTITIONS),
  };
}

export async function latestRecords(
  observer: ClusterObserver,
  topic: string,
  partition: number | undefined,
): Promise<RecordView[]> {
  const matches = [...observer.partitions.values()].filter(
    (view) => view.topic === topic && (partition ?? view.partition) === view.partition,
  );
  if (matches.length === 0) throw new UserError('There is no such topic or partition.');
  const led = matches.filter(({ leader }) => leader !== null);
  if (led.length === 0) throw new UserError('There is no leader to read from.');
  const chosen = led
    .sort((left, right) => (right.highWatermark ?? 0) - (left.highWatermark ?? 0))
    .slice(0, MAX_RECORD_PARTITIONS);
  const tails = await withClient(observer, async (client) => {
    await client.metadata([topic]);
    return Promise.all(chosen.map((view) => readTail(client, view)));
  });
  return tails
    .flat()
    .sort((left, right) => right.timestampMs - left.timestampMs || right.offset - left.offset)
    .slice(0, MAX_RECORDS);
}

async function readTail(client: KafkaClient, { topic, partition }: PartitionView): Promise<RecordView[]> {
  const [start, end] = await Promise.all([
    client.listOffsets(topic, partition, ListOffsetsTimestamp.EARLIEST),
    client.listOffsets(topic, partition, ListOffsetsTimestamp.LATEST),
  ]);
  const views: RecordView[] = [];
  for (let offset = Math.max(start, end - MAX_RECORDS); offset < end;) {
    const { records, nextOffset } = await client.fetch(topic, partition, offset);
    if (nextOffset === offset) break;
    views.push(...records.slice(-MAX_RECORDS).map((record) => toView(partition, record)));
    offset = nextOffset;
  }
  return views;
}

function toView(partition: number, { offset, timestamp, key, value }: KafkaRecord): RecordView {
  const text = (bytes: Buffer | null): string | null => bytes?.toString('utf8', 0, MAX_TEXT_BYTES) ?? null;
  return { partition, offset, timestampMs: timestamp, key: text(key), value: text(value) };
}
