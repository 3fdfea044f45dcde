import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { Group, KafkaClient } from '@odradek/client';
import type { Cluster } from '@odradek/cluster';
import { PLATFORM } from '@odradek/observer';
import { startTestCluster } from '../../support/cluster.ts';
import { makeTemporaryDirectory } from '../../support/processes.ts';
import { kafkaJs, metadataOf } from './support.ts';

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startTestCluster({ brokers: 1, topics: [{ name: 'first' }, { name: 'second' }] });
});

const topicNames = async () =>
  (await metadataOf(cluster.broker(1))).topicNames.filter((name) => !name.startsWith('__')).sort();

it('lets Vitest files that run at once use the same names', async () => {
  const args = ['node_modules/vitest/vitest.mjs', 'run', '--root', 'test/fixtures/parallel-files'];
  const env = { ...process.env, ODRADEK_ADDRESS: cluster.address, NO_COLOR: '1' };
  const { stdout } = await promisify(execFile)(process.execPath, args, { env });
  expect(stdout).toMatch(/Tests +2 passed/);
  expect(await topicNames()).toEqual(['first', 'second']);
});

it('offers a scope over HTTP, with nothing that affects the others', async () => {
  const post = async (address, name, input = {}) => {
    const response = await fetch(`${address}/${name}`, { method: 'POST', body: JSON.stringify(input) });
    return { status: response.status, ...(await response.json()) };
  };
  const { prefix, address } = await post(cluster.address, 'scope');
  expect(await post(address, 'createTopic', { name: 'orders' })).toEqual({
    status: 200,
    name: `${prefix}orders`,
  });
  await post(address, 'produce', { topic: 'orders', records: [{ value: 'one' }] });
  expect((await post(address, 'records', { topic: `${prefix}orders` })).records).toMatchObject([
    { value: 'one' },
  ]);

  const foreign = await cluster.inject({ topic: 'first', action: 'disconnect' });
  onTestFinished(() => foreign.clear());
  expect(await post(address, 'clearFaults', { id: foreign.id })).toMatchObject({ status: 404 });
  expect(await post(address, 'clearFaults')).toEqual({ status: 200 });
  expect(await post(address, 'reset')).toMatchObject({ status: 404 });
  expect(await post(address, 'faults', { prefix: '' })).toMatchObject({ status: 400 });
  expect(await post(cluster.address, 'closeScope', { prefix: 'f' })).toMatchObject({ status: 400 });
  expect(await post(address, 'closeScope')).toEqual({ status: 200 });
  expect(await cluster.faults()).toMatchObject([{ id: foreign.id }]);
  expect(await topicNames()).toEqual(['first', 'second']);
});

it('cleans up its groups, its transactions and the broker that it killed, and still reports', async () => {
  const scope = await cluster.scope();
  const topic = await scope.createTopic({ name: 'orders' });
  const client = new KafkaClient(PLATFORM, { bootstrapServers: cluster.bootstrapServers });
  onTestFinished(() => client.close());
  await scope.coordinator('billing');
  await new Group(client, scope.name('billing')).commit([{ topic, partition: 0, offset: 0 }]);
  await new Group(client, 'billing').commit([{ topic: 'first', partition: 0, offset: 0 }]);

  await scope.coordinator({ transactionalId: 'teller' });
  await cluster.createTopic({ name: 'shared' });
  const producer = kafkaJs(cluster).producer({
    transactionalId: scope.name('teller'),
    transactionTimeout: 600_000,
  });
  await producer.connect();
  await (await producer.transaction()).send({ topic: 'shared', messages: [{ value: 'left open' }] });
  await producer.disconnect();
  await cluster.produce('shared', ['behind it']);

  const fault = await scope.inject({ api: 'Metadata', topic: 'orders', action: 'kill' });
  const victim = kafkaJs(cluster).admin({ retry: { retries: 0 } });
  const asked = victim.fetchTopicMetadata({ topics: [topic] }).catch(() => victim.disconnect());
  await fault.fired();
  expect(await scope.report()).toMatch(/no broker is running[^]*Log of broker 1 \(stopped\)/);
  await scope.close();
  await asked;
  await victim.disconnect();

  expect(cluster.broker(1).state).toBe('running');
  expect(await cluster.records('shared', { isolationLevel: 'read_committed', count: 1 })).toMatchObject([
    { value: 'behind it' },
  ]);
  expect(await scope.waitForGroup('billing', { members: 0 })).toMatchObject({ state: 'Dead' });
  expect(await cluster.waitForGroup('billing', { members: 0 })).toMatchObject({ state: 'Empty' });

  const parent = makeTemporaryDirectory();
  onTestFinished(() => rmSync(parent, { recursive: true }));
  const directory = join(parent, 'kept');
  const report = await scope.report({ directory });
  expect(report).toContain(`(fault ${fault.id}: kill)`);
  const groups = new Set(report.match(/(?<=OffsetCommit v\d+ group=)\S+/g));
  expect([...groups]).toEqual([scope.name('billing')]);
  expect(readdirSync(directory).sort()).toEqual(['broker-1.log', 'report.txt', 'requests.jsonl']);
  const kept = readFileSync(join(directory, 'requests.jsonl'), 'utf8').trim().split('\n');
  expect(kept.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ fault: { id: fault.id, action: 'kill' } }),
  );
});
