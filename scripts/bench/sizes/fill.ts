// What a cluster holds while it is timed. Names and records are random, so no run has the input of another.
import { randomBytes, randomInt, randomUUID } from 'node:crypto';
import { Group, type KafkaClient, throwIfError, TransactionalProducer } from '@odradek/client';
import type { Cluster, ClusterOptions } from '@odradek/cluster';
import {
  ACL_OPERATION_CODES,
  ACL_PATTERN_TYPE_CODES,
  ACL_PERMISSION_TYPE_CODES,
  ACL_RESOURCE_TYPE_CODES,
  AlterClientQuotasApi,
  AlterUserScramCredentialsApi,
  ConsumerGroupHeartbeatApi,
  CreateAclsApi,
  ListOffsetsTimestamp,
  ShareGroupHeartbeatApi,
  StreamsGroupHeartbeatApi,
} from '@odradek/protocol';

const USUAL = {
  topics: 20,
  widePartitions: 30,
  records: 10_000,
  groupsOfEachType: 10,
  members: 5,
  transactions: 10,
  acls: 100,
  users: 20,
  requests: 3000,
  faults: 10,
  scopedTopics: 3,
};
const PARTITIONS_PER_TOPIC = 5;
const REQUESTS_IN_FLIGHT = 100;
/** No member sends a second heartbeat, and no transaction ends. */
const SESSION_MS = 600_000;

/** A broker with an authorizer shows its state to nobody else. */
export const HTTP_TOKEN = randomUUID();

export type Size = typeof USUAL;

export interface Filled {
  readonly cluster: Cluster;
  readonly client: KafkaClient;
  readonly size: Size;
  readonly topics: readonly string[];
  /** The classic ones, which have offsets and no members. */
  readonly idleGroups: readonly string[];
  readonly records: readonly { key: string; value: string; headers: Record<string, string> }[];
}

export const sizeAt = (scale: number): Size =>
  Object.fromEntries(Object.entries(USUAL).map(([name, count]) => [name, count * scale])) as Size;

export const randomName = (kind: string): string =>
  `${kind}.${randomBytes(randomInt(4, 12)).toString('hex')}`;

export const randomNames = (kind: string, count: number): string[] =>
  Array.from({ length: count }, () => randomName(kind));

export function clusterOptions({ topics, widePartitions }: Size): ClusterOptions {
  const sessions = ['consumer', 'share', 'streams'].flatMap((type) =>
    ['session', 'max.session'].map((key) => [`group.${type}.${key}.timeout.ms`, SESSION_MS] as const),
  );
  const configs = { 'retention.ms': 86_400_000 };
  return {
    topics: [
      ...randomNames('topic', topics).map((name) => ({ name, partitions: PARTITIONS_PER_TOPIC, configs })),
      { name: 'wide', partitions: widePartitions },
      ...['orders', 'copies'].map((name) => ({ name, partitions: PARTITIONS_PER_TOPIC })),
    ],
    overrides: {
      ...Object.fromEntries(sessions),
      'authorizer.class.name': 'kafka.security.authorizer.AclAuthorizer',
      'http.token': HTTP_TOKEN,
      'super.users': 'User:ANONYMOUS',
    },
  };
}

export function commitOn(client: KafkaClient, groupId: string, topic: string): Promise<void> {
  const offsets = Array.from({ length: PARTITIONS_PER_TOPIC }, (_, partition) => ({
    topic,
    partition,
    offset: 0,
  }));
  return new Group(client, groupId).commit(offsets);
}

async function join(client: KafkaClient, type: string, groupId: string, topics: string[]): Promise<void> {
  const group: Group = new Group(client, groupId);
  const member = {
    groupId,
    memberId: randomUUID(),
    rebalanceTimeoutMs: SESSION_MS,
    subscribedTopicNames: topics,
  };
  const topology = { epoch: 0, subtopologies: [{ subtopologyId: '0', sourceTopics: topics }] };
  const thread = { topology, processId: randomUUID(), activeTasks: [], standbyTasks: [], warmupTasks: [] };
  if (type === 'share') group.check(await group.ask(ShareGroupHeartbeatApi, member, (it) => it));
  else if (type === 'streams')
    group.check(await group.ask(StreamsGroupHeartbeatApi, { ...member, ...thread }, (it) => it));
  else
    group.check(await group.ask(ConsumerGroupHeartbeatApi, { ...member, topicPartitions: [] }, (it) => it));
}

async function addGroups({ client, size, topics, idleGroups }: Filled): Promise<void> {
  await Promise.all(
    idleGroups.map(async (groupId, index) => {
      const topic = topics[index] ?? 'orders';
      await commitOn(client, groupId, topic);
      for (const type of ['consumer', 'share', 'streams'])
        await join(client, type, randomName(type), [topic]);
    }),
  );
  for (let count = 0; count < size.members; count++)
    await join(client, 'consumer', 'everything', ['wide', ...topics]);
}

async function openTransactions({ client, size, topics }: Filled): Promise<void> {
  await Promise.all(
    randomNames('transaction', size.transactions).map(async (id, index) => {
      const target = { topic: topics[index] ?? 'copies', partition: 0 };
      const producer = await TransactionalProducer.start(client, id, SESSION_MS);
      await producer.send(target, [{ value: Buffer.from(id) }]);
    }),
  );
}

async function addUsers({ client, size }: Filled): Promise<void> {
  const users = randomNames('user', size.users);
  const secret = { mechanism: 1, iterations: 4096, salt: randomBytes(16), saltedPassword: randomBytes(32) };
  const { results: credentials } = await client.sendToAny(AlterUserScramCredentialsApi, {
    upsertions: users.map((name) => ({ name, ...secret })),
  });
  const { entries: quotas } = await client.sendToAny(AlterClientQuotasApi, {
    entries: users.map((entityName) => ({
      entity: [{ entityType: 'user', entityName }],
      ops: [{ key: 'producer_byte_rate', value: 1e6 }],
    })),
  });
  const { results: acls } = await client.sendToAny(CreateAclsApi, {
    creations: randomNames('topic', size.acls).map((resourceName, index) => ({
      resourceType: ACL_RESOURCE_TYPE_CODES.indexOf('Topic'),
      resourceName,
      resourcePatternType: ACL_PATTERN_TYPE_CODES.indexOf(index % 2 === 0 ? 'Literal' : 'Prefixed'),
      principal: `User:${String(users[index % users.length])}`,
      host: '*',
      operation: ACL_OPERATION_CODES.indexOf('Read'),
      permissionType: ACL_PERMISSION_TYPE_CODES.indexOf('Allow'),
    })),
  });
  for (const outcome of [...credentials, ...quotas, ...acls]) throwIfError(outcome, 'A user');
}

async function addRequestsAndFaults({ cluster, client, size }: Filled): Promise<void> {
  for (let sent = 0; sent < size.requests; sent += REQUESTS_IN_FLIGHT)
    await Promise.all(
      Array.from({ length: REQUESTS_IN_FLIGHT }, () =>
        client.listOffsets('wide', randomInt(size.widePartitions), ListOffsetsTimestamp.LATEST),
      ),
    );
  for (const topic of randomNames('topic', size.faults))
    await cluster.inject({ api: 'Produce', topic, action: 'disconnect' });
}

export async function fill(cluster: Cluster, client: KafkaClient, size: Size): Promise<Filled> {
  const topics = (await client.metadata()).topics.flatMap(({ name }) =>
    name?.startsWith('topic.') ? name : [],
  );
  const records = Array.from({ length: size.records }, (_, id) => ({
    key: randomUUID(),
    value: JSON.stringify({ id, town: 'Žižkov', note: randomBytes(randomInt(200)).toString('base64') }),
    headers: { source: 'shop' },
  }));
  const filled = {
    cluster,
    client,
    size,
    topics,
    records,
    idleGroups: randomNames('classic', size.groupsOfEachType),
  };
  await cluster.produce('orders', records);
  await cluster.produce('wide', records.slice(0, 10 * size.widePartitions));
  for (const add of [addGroups, openTransactions, addUsers, addRequestsAndFaults]) await add(filled);
  return filled;
}
