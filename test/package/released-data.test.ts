// The last release stores one of everything, and this one must show the same to a client.
import { cpSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import kafkajs, { type Admin, Kafka, logLevel, Partitioners } from 'kafkajs';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { KafkaClient } from '@odradek/client';
import type { Cluster, ClusterOptions } from '@odradek/cluster';
import { nodeClock, nodeNetwork, nodeRandom } from '@odradek/platform';
import { AlterUserScramCredentialsApi, saltPassword } from '@odradek/protocol';
import { ZnodePath } from '@odradek/zookeeper';
import { connect } from '../integration/zookeeper/support.ts';
import { startTestCluster } from '../support/cluster.ts';
import { eventually } from '../support/eventually.ts';
import { startProgram } from '../support/processes.ts';
import { buildRelease } from './release.ts';
import { ROOT, workspace } from './support.ts';

const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ConfigResourceTypes, ResourcePatternTypes } =
  kafkajs;

const SMALL_SEGMENTS = { 'segment.bytes': 4096, 'retention.ms': -1 };
const COMPACTED = { ...SMALL_SEGMENTS, 'cleanup.policy': 'compact', 'min.cleanable.dirty.ratio': 0 };
const TOPICS = [
  { name: 'plain', configs: SMALL_SEGMENTS },
  // No other replica could make up for what this one lost.
  { name: 'single', configs: SMALL_SEGMENTS, replicationFactor: 1 },
  { name: 'trimmed', configs: SMALL_SEGMENTS },
  { name: 'transactions', configs: SMALL_SEGMENTS },
  { name: 'tombstones-kept', configs: COMPACTED },
  { name: 'tombstones-dropped', configs: { ...COMPACTED, 'delete.retention.ms': 0 } },
].map((topic) => ({ partitions: 1, ...topic }));
const NAMES = TOPICS.map(({ name }) => name);
const LAST = 'last';
const TRIMMED_OFFSET = 130;

const OPTIONS: ClusterOptions = {
  brokers: 3,
  zookeeper: 'embedded',
  sasl: { users: { alice: 'alice-secret' } },
  overrides: {
    'authorizer.class.name': 'kafka.security.authorizer.AclAuthorizer',
    'super.users': 'User:alice',
    'log.cleaner.backoff.ms': 100,
    'offsets.topic.num.partitions': 2,
    'transaction.state.log.num.partitions': 2,
    'group.initial.rebalance.delay.ms': 0,
  },
};

let release: Awaited<ReturnType<typeof buildRelease>>;
beforeAll(async () => {
  release = await buildRelease();
});

async function startRelease(options: ClusterOptions): Promise<Cluster> {
  const cluster = await release.startCluster(options);
  onTestFinished(() => cluster.close());
  return cluster;
}

function kafkaOf(cluster: Cluster, user = 'alice'): Kafka {
  const sasl = { mechanism: 'scram-sha-256', username: user, password: `${user}-secret` } as const;
  const retry = { initialRetryTime: 50, maxRetryTime: 1000, retries: 20 };
  return new Kafka({
    brokers: cluster.bootstrapServers,
    sasl,
    logLevel: logLevel.NOTHING,
    connectionTimeout: 30_000,
    retry,
  });
}

async function using<Client extends Pick<Admin, 'connect' | 'disconnect'>, T>(
  client: Client,
  use: (client: Client) => Promise<T>,
): Promise<T> {
  await client.connect();
  return use(client).finally(() => client.disconnect());
}

const producerOf = (kafka: Kafka, config = {}) =>
  kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner, ...config });

const records = (label: string, count: number) =>
  Array.from({ length: count }, (_, index) => ({ key: `${label}-${index}`, value: label.padEnd(100, '.') }));

let readerCount = 0;

/** The committed records of these topics, each up to the one whose key is LAST. */
function read(kafka: Kafka, topics: string[]): Promise<Record<string, string[]>> {
  const consumer = kafka.consumer({ groupId: `reader-${readerCount++}`, maxWaitTimeInMs: 50 });
  return using(consumer, async () => {
    const found = Object.fromEntries(topics.map((topic) => [topic, []]));
    await consumer.subscribe({ topics, fromBeginning: true });
    await consumer.run({
      autoCommit: false,
      eachMessage: async ({ topic, message: { key, value, offset, timestamp } }) => {
        found[topic].push(`${key}=${value} at ${offset}, ${timestamp}`);
      },
    });
    await eventually(() => {
      for (const topic of topics) expect(found[topic].at(-1)).toMatch(`${LAST}=`);
    });
    return found;
  });
}

async function storeTransactions(kafka: Kafka): Promise<void> {
  await using(producerOf(kafka, { transactionalId: 'writer', maxInFlightRequests: 1 }), async (producer) => {
    for (const [index, outcome] of (['commit', 'abort', 'commit', 'abort'] as const).entries()) {
      const transaction = await producer.transaction();
      await transaction.send({ topic: 'transactions', messages: records(outcome, 20) });
      const topics = [{ topic: 'plain', partitions: [{ partition: 0, offset: String(index) }] }];
      await transaction.sendOffsets({ consumerGroupId: 'transactional', topics });
      await transaction[outcome]();
    }
  });
}

/** Not through the cluster's options, whose users are stored anew at each start. */
async function storeBob({ bootstrapServers }: Cluster): Promise<void> {
  const sasl = { mechanism: 'SCRAM-SHA-256', username: 'alice', password: 'alice-secret' } as const;
  const client = new KafkaClient(
    { clock: nodeClock, network: nodeNetwork, random: nodeRandom },
    { bootstrapServers, sasl },
  );
  const [salt, iterations] = [Buffer.from('salt'), 4096];
  const saltedPassword = await saltPassword(sasl.mechanism, 'bob-secret', salt, iterations);
  const upsertions = [{ name: 'bob', mechanism: 1, iterations, salt, saltedPassword }];
  await client.sendToAny(AlterUserScramCredentialsApi, { upsertions }).finally(() => client.close());
}

async function store(cluster: Cluster): Promise<void> {
  await storeBob(cluster);
  const kafka = kafkaOf(cluster);
  await storeTransactions(kafka);
  await using(producerOf(kafka, { idempotent: true }), async (producer) => {
    for (const topic of NAMES.filter((name) => name !== 'transactions')) {
      for (let round = 0; round < 10; round++) await producer.send({ topic, messages: records('old', 20) });
      await producer.send({ topic, messages: records('old', 10).map(({ key }) => ({ key, value: null })) });
      for (const label of ['a', 'b', 'c']) await producer.send({ topic, messages: records(label, 20) });
    }
    for (const topic of NAMES) await producer.send({ topic, messages: [{ key: LAST, value: '' }] });
  });
  await using(kafka.admin(), async (admin) => {
    await admin.fetchTopicOffsets('trimmed');
    await admin.deleteTopicRecords({
      topic: 'trimmed',
      partitions: [{ partition: 0, offset: String(TRIMMED_OFFSET) }],
    });
    await admin.setOffsets({
      groupId: 'ordinary',
      topic: 'plain',
      partitions: [{ partition: 0, offset: '77' }],
    });
    const allow = {
      principal: 'User:bob',
      host: '*',
      operation: AclOperationTypes.ALL,
      permissionType: AclPermissionTypes.ALLOW,
    };
    await admin.createAcls({
      acl: [
        {
          ...allow,
          resourceType: AclResourceTypes.TOPIC,
          resourceName: 'plain',
          resourcePatternType: ResourcePatternTypes.LITERAL,
        },
        {
          ...allow,
          resourceType: AclResourceTypes.GROUP,
          resourceName: 'reader-',
          resourcePatternType: ResourcePatternTypes.PREFIXED,
        },
      ],
    });
    const configEntries = [{ name: 'log.retention.ms', value: '123456789' }];
    await admin.alterConfigs({
      validateOnly: false,
      resources: [{ type: ConfigResourceTypes.BROKER, name: '1', configEntries }],
    });
  });
}

/** On every replica, so that it makes no difference which of them leads. */
async function untilCleaned(cluster: Cluster): Promise<void> {
  const countIn = (topic: string, key: string) =>
    cluster.brokers.map(({ logDirectories: [directory] }) => {
      const folder = join(
        directory,
        readdirSync(directory).find((name) => name.startsWith(`${topic}-0`)),
      );
      const segments = readdirSync(folder).filter((name) => name.endsWith('.log'));
      return (
        segments
          .map((name) => readFileSync(join(folder, name), 'latin1'))
          .join('')
          .split(key).length - 1
      );
    });
  await eventually(() => {
    expect(countIn('tombstones-kept', 'old-9')).toEqual([1, 1, 1]);
    expect(countIn('tombstones-dropped', 'old-9')).toEqual([0, 0, 0]);
  });
}

/** One at a time: kafkajs keeps one copy of the metadata, and a call can replace what another has just asked for. */
async function rangesOf(admin: Admin) {
  const ranges = [];
  for (const topic of NAMES) ranges.push(await admin.fetchTopicOffsets(topic));
  return ranges;
}

async function describeAll(cluster: Cluster) {
  const kafka = kafkaOf(cluster);
  const overridesOf = async (admin: Admin, type: number, name: string) => {
    const { resources } = await admin.describeConfigs({
      includeSynonyms: false,
      resources: [{ type, name }],
    });
    const isDynamic = ({ configSource }) => configSource === 1 || configSource === 2;
    return resources[0].configEntries
      .filter(isDynamic)
      .map(({ configName, configValue }) => `${configName}=${configValue}`);
  };
  return using(kafka.admin(), async (admin) => ({
    clusterId: (await admin.describeCluster()).clusterId,
    records: await read(kafka, NAMES),
    ranges: await rangesOf(admin),
    replicas: (await admin.fetchTopicMetadata({ topics: NAMES })).topics
      .map(({ name, partitions }) => `${name}: ${partitions[0].replicas}`)
      .sort(),
    topicConfigs: await Promise.all(NAMES.map((name) => overridesOf(admin, ConfigResourceTypes.TOPIC, name))),
    brokerConfig: await overridesOf(admin, ConfigResourceTypes.BROKER, '1'),
    offsets: await Promise.all(
      ['ordinary', 'transactional'].map(
        async (groupId) => (await admin.fetchOffsets({ groupId, topics: ['plain'] }))[0].partitions[0].offset,
      ),
    ),
    acls: (
      await admin.describeAcls({
        resourceType: AclResourceTypes.ANY,
        resourcePatternType: ResourcePatternTypes.ANY,
        operation: AclOperationTypes.ANY,
        permissionType: AclPermissionTypes.ANY,
      })
    ).resources.sort((left, right) => left.resourceType - right.resourceType),
  }));
}

it.for(['a clean stop', 'kill -9'])(
  'opens whole what the last release left after %s',
  { timeout: 240_000 },
  async (ending) => {
    const old = await startRelease({
      ...OPTIONS,
      topics: TOPICS,
      dataDirectory: join(workspace, ending, 'old'),
    });
    await store(old);
    await untilCleaned(old);
    const stored = await describeAll(old);
    const count = (topic: string, pattern: RegExp) =>
      stored.records[topic].filter((record) => pattern.test(record)).length;
    expect([count('plain', /./), count('trimmed', /./)]).toEqual([271, 271 - TRIMMED_OFFSET]);
    expect([count('transactions', /^commit/), count('transactions', /^abort/)]).toEqual([40, 0]);
    expect([count('tombstones-kept', /=null/), count('tombstones-dropped', /=null/)]).toEqual([10, 0]);
    expect([stored.offsets, stored.acls.length]).toEqual([['77', '2'], 2]);
    expect(stored.brokerConfig).toEqual(['log.retention.ms=123456789']);

    if (ending === 'kill -9')
      await Promise.all([old.zookeeper.kill(), ...old.brokers.map((broker) => broker.kill())]);
    else await old.close();
    // Closing a killed cluster would start its ZooKeeper again.
    const dataDirectory = join(workspace, ending, 'new');
    const isData = (path: string) =>
      !statSync(path).isSocket() && !old.brokers.some(({ logFile }) => logFile === path);
    cpSync(old.dataDirectory, dataDirectory, { recursive: true, preserveTimestamps: true, filter: isData });
    await old.close();

    const cluster = await startTestCluster({ ...OPTIONS, dataDirectory });
    onTestFinished(() => cluster.close());
    await cluster.waitUntilHealthy();
    expect(await describeAll(cluster)).toEqual(stored);
    const asBob = kafkaOf(cluster, 'bob');
    expect(await read(asBob, ['plain'])).toEqual({ plain: stored.records.plain });
    await expect(read(asBob, ['single'])).rejects.toThrow('Not authorized');

    // Other replicas lead, and each broker opens its directories once more, now in the present format.
    const { single, ...replicated } = stored.records;
    for (const broker of cluster.brokers) {
      await broker.stop();
      expect(await read(kafkaOf(cluster), Object.keys(replicated))).toEqual(replicated);
      await broker.start();
      await cluster.waitUntilHealthy();
    }
    expect(await read(kafkaOf(cluster), ['single'])).toEqual({ single });
    await storeTransactions(kafkaOf(cluster));

    // A replica that had to be copied again did not open whole.
    const logLines = cluster.brokers.flatMap(({ logFile }) => readFileSync(logFile, 'utf8').split('\n'));
    expect(
      logLines.filter((line) => /Raised the layout of the znodes from version 2 to 3/.test(line)),
    ).toHaveLength(1);
    expect(
      logLines.filter((line) =>
        /"level":("error"|50)|\bERROR\b|damaged|unreadable|starting over|Rebuilding \/| aside/.test(line),
      ),
    ).toEqual([]);
  },
);

it('refuses to start beside a broker of the last release, and changes nothing', async (context) => {
  const old = await startRelease({ brokers: 2, topics: [{ name: 'orders' }] });
  await old.broker(2).stop();
  const [directory] = old.broker(2).logDirectories;
  const readFormat = () => readFileSync(join(directory, 'meta.properties'), 'utf8');
  const format = readFormat();
  const zookeeper = await connect(context, old.zookeeper.connectString);
  const layout = await zookeeper.getData(ZnodePath.format);

  const properties = [
    'broker.id=2',
    'listeners=PLAINTEXT://localhost:0',
    `log.dirs=${directory}`,
    `zookeeper.connect=${old.zookeeper.connectString}`,
  ];
  const broker = startProgram(process.execPath, [
    join(ROOT, 'dist', 'cli.js'),
    'broker',
    ...properties.flatMap((property) => ['--override', property]),
  ]);
  onTestFinished(() => void broker.child.kill('SIGKILL'));
  expect(await broker.exitCode).toBe(1);
  expect(broker.output()).toMatch(
    /These brokers run an older release: 1\. .*stop every broker, then start them/,
  );

  expect([readFormat(), await zookeeper.getData(ZnodePath.format)]).toEqual([format, layout]);
  await old.broker(2).start();
  await old.waitUntilHealthy();
});
