import { expect, test } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { useCommandLine } from './support.ts';

const { cluster, run, succeed, output, json, fail, writeFile } = useCommandLine({
  logDirectories: 2,
  topics: [{ name: 'known' }],
});

const planFor = (...partitions: object[]) => JSON.stringify({ version: 1, partitions });
const replicasOf = async (topic: string) =>
  (await json(`topics --describe --topic ${topic}`))[0].partitions.map(({ replicas }) => replicas);

test('a topic is created, described, grown and deleted', async () => {
  expect(
    await output('topics --create --topic a.b --replica-assignment 1:2,2:3 --config retention.ms=99000'),
  ).toBe('Created topic a.b.\n');
  expect(await json('topics --create --topic a.b --if-not-exists')).toEqual({ created: [] });
  await succeed('topics --alter --topic a.b --partitions 3 --replica-assignment 1:2,2:3,3:1');
  const description = await output('topics --describe --topic a.b');
  expect(description).toMatch(/PartitionCount: 3 +ReplicationFactor: 2 +Configs: retention.ms=99000\n/);
  expect(description).toMatch(/\n +2 +3 +0 +3,1 +3,1 +-\n/);

  await succeed('topics --create --topic a-b');
  expect(await json('topics --delete --topic a.b')).toEqual({ deleted: ['a.b'] });
  expect(await output('topics --list --topic a.*')).toBe('a-b\n');
});

test('configs are set from flags and from a file, and deleted', async () => {
  writeFile('topic.properties', '\ufeff# saved on Windows\r\nsegment.ms : 70000 \r\n');
  await succeed(
    'configs --alter --topic known --add-config retention.ms=5000,cleanup.policy=[compact,delete] --add-config-file topic.properties',
  );
  await succeed('configs --alter --entity-type topics --entity-name known --delete-config retention.ms');
  const [{ configs }] = await json('configs --describe --topic known');
  expect(configs.map(({ name, value }) => `${name}=${value}`)).toEqual([
    'cleanup.policy=compact,delete',
    'segment.ms=70000',
  ]);

  await succeed('configs --alter --broker-defaults --add-config num.replica.fetchers=2');
  expect(await output('configs --describe --broker 2 --all')).toMatch(
    /num.replica.fetchers +2 +DYNAMIC_DEFAULT_BROKER_CONFIG/,
  );
});

test("a broker's cache and ZooKeeper name the same controller", async () => {
  const { id } = await cluster().controller();
  expect(await json('metadata --broker 2 --topic known')).toMatchObject({
    controller: id,
    features: { 'eligible.leader.replicas.version': 1 },
    brokers: cluster().brokers.map(({ address }) => ({ address })),
    topics: [{ name: 'known' }],
  });
  expect(JSON.parse(await output('zk get /controller')).brokerid).toBe(id);
  expect(await output('zk ls /brokers/ids')).toBe('1\n2\n3\n');
  expect(await json('zk ls -R /brokers/topics/known')).toContain('/brokers/topics/known/partitions/0/state');
});

test('a generated plan is executed, and the preferred leader elected', async () => {
  await succeed('topics --create --topic moved --replica-assignment 1,1');
  writeFile(
    'plan.json',
    await output('reassign --generate --topic moved --broker-list 2,3 --replication-factor 2'),
  );
  await fail(
    'reassign --verify --reassignment-json-file plan.json',
    1,
    'moved-0 is not where the plan wants it',
  );
  await fail(
    'reassign --execute --reassignment-json-file plan.json --disallow-replication-factor-change',
    1,
    'replication factor from 1 to 2',
  );
  const { stdout, stderr } = await succeed('reassign --execute --reassignment-json-file plan.json');
  expect(stdout).toMatch(/moved +0 +done +2,3 .*\nmoved +1 +done +3,2 /);
  expect(stderr).toContain('{"topic":"moved","partition":0,"replicas":[1]}');

  await succeed(
    'reassign --execute --reassignment-json-file -',
    planFor({ topic: 'moved', partition: 0, replicas: [3, 2] }),
  );
  expect(await json('elect --topic moved')).toEqual({ elected: [{ topic: 'moved', partition: 0 }] });
  expect((await cluster().leader('moved', 0)).id).toBe(3);
});

test('a throttled move shows as under way, and a cancel undoes it and lifts the throttle', async () => {
  await succeed('topics --create --topic slow --replica-assignment 1');
  await succeed('produce --topic slow', `${'x'.repeat(99_999)}\n`.repeat(150));
  writeFile('slow.json', planFor({ topic: 'slow', partition: 0, replicas: [2] }));
  await succeed('reassign --execute --reassignment-json-file slow.json --throttle 1024 --no-wait');
  expect((await run('reassign --verify --reassignment-json-file slow.json')).exitCode).toBe(3);
  expect(await output('reassign --list')).toMatch(/slow +0 +moving +2,1 +2 +\d+% of 15.0 MB/);
  await fail('reassign --execute --topic known --broker-list 1,2,3', 1, '--additional');

  expect(await json('reassign --cancel --topic slow')).toEqual({
    cancelled: [{ topic: 'slow', partition: 0 }],
  });
  expect(await replicasOf('slow')).toEqual([[1]]);
  expect(await output('configs --describe --entity-type brokers')).not.toContain('throttled');
});

test('a replica moves between log directories', async () => {
  const directories = () => json('log-dirs --broker-list 1 --topic-list known');
  const { path } = (await directories()).find(({ replicas }) => replicas.length === 0);
  const [replicas] = await replicasOf('known');
  const plan = planFor({
    topic: 'known',
    partition: 0,
    replicas,
    log_dirs: replicas.map((id) => (id === 1 ? path : 'any')),
  });
  await succeed('reassign --execute --reassignment-json-file -', plan);
  expect((await directories()).filter((directory) => directory.replicas.length > 0)).toMatchObject([
    { path },
  ]);
});

test.each([
  ['topics', 2, 'give one of --list'],
  ['topics --list --partitions 3', 2, '--partitions cannot be used with --list'],
  ['topics --create --topic wide --replication-factor 4', 1, 'INVALID_REPLICATION_FACTOR'],
  ['topics --describe --topic absent', 1, 'Topic absent does not exist'],
  ['topics --list --bootstrap-server nonsense', 1, 'host:port'],
  ['configs --alter --topic known --add-config retention.ms=soon', 1, 'INVALID_CONFIG'],
  ['metadata --broker 9', 1, 'Broker 9 is not running. These are: 1, 2, 3'],
  ['elect --topic known --partition 5', 1, 'has no partition 5'],
  ['reassign --execute --reassignment-json-file absent.json', 1, 'Cannot read absent.json'],
  ['zk get /absent', 1, 'Znode /absent does not exist'],
])('odradek %s exits with %i', (line, exitCode, message) => fail(line, exitCode, message));

test('a dead broker shows in the filters, and is no use as a bootstrap server', async () => {
  await succeed('topics --create --topic thin --replica-assignment 1:3 --config min.insync.replicas=2');
  const broker = cluster().broker(3);
  await broker.kill();
  await eventually(async () => {
    const description = await output('topics --describe --under-replicated-partitions');
    expect(description).toContain('Topic: known');
    expect(description).toMatch(/Topic: thin .*\n.* ELIGIBLE\n +0 +1 +\d +1,3 +1 +3 +3\n/);
  });
  await fail(`topics --list --bootstrap-server ${broker.address}`, 1, 'No broker can be reached');
});
