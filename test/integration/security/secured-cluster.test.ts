import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { type ClientSettings, type Cluster, connectCluster } from '@odradek/cluster';
import { ZnodePath } from '@odradek/zookeeper';
import { startTestCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { kcat } from '../../support/kcat.ts';
import { makeTemporaryDirectory } from '../../support/processes.ts';
import { lacks } from '../../support/requirements.ts';
import { withZooKeeper } from '../controller/support.ts';
import { connect } from '../zookeeper/support.ts';

const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;
const AUTHORIZER = { 'authorizer.class.name': 'kafka.security.authorizer.AclAuthorizer' };
const topics = [{ name: 'orders', partitions: 1 }];

/** Returns the offset that the record got. */
async function produce(settings: ClientSettings['kafkajs'], retries = 12): Promise<number> {
  const kafka = new Kafka({
    ...settings,
    logLevel: logLevel.NOTHING,
    connectionTimeout: 30_000,
    retry: { initialRetryTime: 50, retries },
  });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  try {
    await producer.connect();
    const [result] = await producer.send({ topic: 'orders', messages: [{ value: 'value' }] });
    return Number(result.baseOffset);
  } finally {
    await producer.disconnect();
  }
}

describe('a cluster with TLS, SASL and an authorizer', () => {
  let cluster: Cluster;
  beforeAll(async () => {
    cluster = await startTestCluster({
      tls: true,
      sasl: { users: { alice: 'a "quoted" \\ pässword=,;', 'bob@example.com': null } },
      topics,
      overrides: { ...AUTHORIZER, 'super.users': 'User:alice' },
    });
  });

  it('admits each user by each mechanism, on the settings that it gives out', async () => {
    for (const [offset, mechanism] of MECHANISMS.entries()) {
      expect(await produce(cluster.clientSettings({ mechanism }).kafkajs)).toBe(offset);
      const bob = cluster.clientSettings({ user: 'bob@example.com', mechanism });
      await expect(produce(bob.kafkajs)).rejects.toThrow('Not authorized to access topics');
    }
    const { kafkajs } = (await connectCluster(cluster.address)).clientSettings();
    expect(kafkajs).toEqual(cluster.clientSettings().kafkajs);
    await expect(produce({ ...kafkajs, sasl: { ...kafkajs.sasl, password: 'guess' } }, 0)).rejects.toThrow(
      /SASL/,
    );
    expect(() => cluster.clientSettings({ user: 'eve' })).toThrow('one of alice, bob@example.com');
  });

  it('lets the library write and read with no login', async () => {
    await cluster.produce(await cluster.createTopic({ name: 'own' }), ['mine']);
    expect(await cluster.records('own')).toMatchObject([{ value: 'mine' }]);
  });

  it.skipIf(lacks('kcat'))('writes settings that kcat takes', async () => {
    const { stdout } = await kcat(cluster.bootstrapServers, [
      '-F',
      cluster.security.configFiles.librdkafka,
      '-L',
    ]);
    expect(stdout).toContain('topic "orders" with 1 partitions');
  });

  it.skipIf(process.platform === 'win32')('keeps keys and passwords from other users of the machine', () => {
    const directory = join(cluster.dataDirectory, 'security');
    const isShared = (name: string) => (statSync(join(directory, name)).mode & 0o077) !== 0;
    const names = ['.', ...readdirSync(directory)];
    expect(names).toEqual(expect.arrayContaining(['authority.pem', 'client.key', 'passwords.json']));
    expect(names.filter((name) => !name.endsWith('.crt') && isShared(name))).toEqual([]);
  });

  it('fails over, heals, grows and resets, while its znodes stay secured', async (context) => {
    const { kafkajs } = cluster.clientSettings();
    const controller = await cluster.controller();
    await controller.kill();
    await cluster.waitUntilHealthy();
    await cluster.injectError({ api: 'Produce', error: 'POLICY_VIOLATION' });
    await expect(produce(kafkajs)).rejects.toMatchObject({ type: 'POLICY_VIOLATION' });
    const added = await cluster.addBroker();
    await cluster.cut(added, 'brokers');
    await cluster.reset();
    expect(await produce({ ...kafkajs, brokers: [added.address] })).toBe(0);

    const stranger = await connect(context, cluster.zookeeper.connectString);
    await expect(stranger.getData(ZnodePath.secret)).rejects.toMatchObject({ code: 'NO_AUTH' });
    for (const path of [ZnodePath.controller, ZnodePath.partitionState('orders', 0)])
      await expect(stranger.remove(path)).rejects.toMatchObject({ code: 'NO_AUTH' });
  });

  it('tells a broker with another ZooKeeper password what is wrong', async () => {
    const overrides = { 'zookeeper.digest.password': 'guess' };
    await expect(cluster.addBroker({ overrides })).rejects.toThrow(/NO_AUTH.*zookeeper\.digest\.password/);
    await cluster.close();
  });
});

it('secures a data directory that was open, and keeps its certificates and records', async (context) => {
  const dataDirectory = makeTemporaryDirectory();
  onTestFinished(() => rmSync(dataDirectory, { recursive: true, maxRetries: 5 }));
  let cluster: Cluster | undefined;
  onTestFinished(() => cluster?.close());
  const restart = async (options) => {
    await cluster?.close();
    return (cluster = await startTestCluster({
      brokers: 1,
      zookeeper: 'embedded',
      dataDirectory,
      topics,
      ...options,
    }));
  };

  // Nobody may do anything here, but the cluster still creates its topics.
  await restart({ overrides: AUTHORIZER });
  expect(cluster.security).toEqual({ protocol: 'PLAINTEXT' });

  await restart({ tls: true, overrides: { ...AUTHORIZER, 'super.users': 'User:CN=client' } });
  const { ssl } = cluster.clientSettings().kafkajs;
  expect(await produce(cluster.clientSettings().kafkajs)).toBe(0);
  const stranger = await connect(context, cluster.zookeeper.connectString);
  await expect(stranger.getData(ZnodePath.secret)).rejects.toMatchObject({ code: 'NO_AUTH' });

  await restart({ sasl: { users: { alice: 'old', bob: 'gone', carol: null } } });
  const [alice, bob, carol] = ['alice', 'bob', 'carol'].map(
    (user) => cluster.clientSettings({ user }).kafkajs.sasl,
  );
  expect(await produce(cluster.clientSettings().kafkajs)).toBe(1);

  const overrides = { 'zookeeper.session.timeout.ms': 2000, 'connection.failed.authentication.delay.ms': 0 };
  await restart({ tls: true, sasl: { users: { alice: 'new', carol: null } }, overrides });
  const brokers = cluster.bootstrapServers;
  for (const sasl of [alice, bob]) await expect(produce({ brokers, ssl, sasl }, 0)).rejects.toThrow(/SASL/);
  expect(await produce({ brokers, ssl, sasl: carol })).toBe(2);

  // A new session must authenticate too.
  await cluster.cut(1, 'zookeeper');
  await withZooKeeper(cluster, (zookeeper) =>
    eventually(async () => expect(await zookeeper.exists(ZnodePath.broker(1))).toBeUndefined()),
  );
  await cluster.heal();
  await eventually(() => expect(readFileSync(cluster.broker(1).logFile, 'utf8')).toContain('will rejoin'));
  await cluster.waitUntilHealthy();
  expect(await produce(cluster.clientSettings().kafkajs)).toBe(3);
});
