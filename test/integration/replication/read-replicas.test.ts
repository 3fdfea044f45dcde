import { fileURLToPath } from 'node:url';
import { ErrorCode, FetchApi } from '@odradek/protocol';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { runProgram } from '../../../scripts/kafka/run-program.ts';
import { eventually } from '../../support/eventually.ts';
import { kcat } from '../../support/kcat.ts';
import { lacks } from '../../support/requirements.ts';
import { connect, metric, replicaOf, Rig } from './support.ts';

const CLI = fileURLToPath(new URL('../../../dist/cli.js', import.meta.url));
let rig: Rig;

const RACKS = ['a', 'b', 'c'];
const startWithRacks = (overrides = {}) =>
  Rig.start({
    brokers: RACKS.map((rack) => ({ rack })),
    overrides: {
      'replica.selector.class': 'org.apache.kafka.common.replica.RackAwareReplicaSelector',
      ...overrides,
    },
  });

beforeAll(async () => {
  rig = await startWithRacks();
});
afterAll(() => rig?.close());

/** Broker 1 leads, and a leader that has committed a record has heard from every follower. */
async function createWith(topic: string, values: string[]) {
  await rig.createTopic(topic, [[1, 2, 3]]);
  await rig.write(topic, values);
}

async function bytesOut(brokerId: number, topic: string): Promise<number> {
  const text = await (await fetch(`http://${rig.cluster.broker(brokerId).httpAddress}/metrics`)).text();
  return Number(
    new RegExp(`^kafka_server_brokertopicmetrics_bytesout_total{topic="${topic}"} (\\d+)`, 'm').exec(text)[1],
  );
}

it('odradek consume --rack reads from that rack', async () => {
  await createWith('printed', ['one', 'two']);
  const { stdout } = await runProgram(process.execPath, [
    ...[CLI, 'consume', '--bootstrap-server', rig.cluster.bootstrapServers.join()],
    ...['--topic', 'printed', '--from-beginning', '--until-end', '--rack', 'c'],
  ]);
  expect(stdout).toBe('one\ntwo\n');
  expect(await bytesOut(1, 'printed')).toBe(0);
  expect(await bytesOut(3, 'printed')).toBeGreaterThan(0);
});

it('names the leader beside an error, but in version 17 only for the last partition', async () => {
  await rig.createTopic('hinted', [[1], [3]]);
  const [{ topicId }] = (await rig.client.metadata(['hinted'])).topics;
  const connection = await connect(rig.cluster.broker(2));
  const request = { topics: [{ topicId, partitions: [{ partition: 0 }, { partition: 1 }] }] };
  for (const [version, leaderIds] of [
    [15, []],
    [16, [1, 3]],
    [17, [3]],
    [18, [1, 3]],
  ] as const) {
    const { responses, nodeEndpoints } = await connection.send(FetchApi, request, version);
    const { partitions } = responses[0];
    expect(partitions).toMatchObject(Array(2).fill({ errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER }));
    expect(partitions.map(({ currentLeader }) => currentLeader.leaderId).filter((id) => id >= 0)).toEqual(
      leaderIds,
    );
    expect(nodeEndpoints.map(({ host, port }) => `${host}:${port}`)).toEqual(
      leaderIds.map((id) => rig.cluster.broker(id).address),
    );
  }
});

it.skipIf(lacks('kcat'))('kcat reads from its rack, both what is there and what comes', async () => {
  await createWith('near', ['one', 'two']);
  const settings = ['client.rack=b', 'fetch.wait.max.ms=10', 'fetch.error.backoff.ms=10'].flatMap((it) => [
    '-X',
    it,
  ]);
  const reading = kcat(rig.cluster.bootstrapServers, [
    '-C',
    '-t',
    'near',
    '-o',
    'beginning',
    '-c',
    '3',
    ...settings,
  ]);
  const { sizeBytes } = await replicaOf(rig.cluster.broker(1), 'near');
  await eventually(async () => expect(await bytesOut(2, 'near')).toBeGreaterThanOrEqual(sizeBytes));
  await rig.write('near', ['three']);
  expect((await reading).stdout).toBe('one\ntwo\nthree\n');
  expect(await bytesOut(1, 'near')).toBe(0);
});

it.skipIf(lacks('kcat'))('kcat leaves a follower that has fallen out of sync', async () => {
  const own = await startWithRacks({ 'replica.lag.time.max.ms': 1000, 'min.insync.replicas': 1 });
  onTestFinished(() => own.close());
  const controller = await own.cluster.controller();
  const [leader, follower] = own.cluster.brokers.filter((broker) => broker !== controller);
  await own.createTopic('left', [[leader.id, follower.id]]);
  await own.write('left', ['one']);
  const reading = kcat(own.cluster.bootstrapServers, [
    ...'-C -t left -o beginning -c 2 -X fetch.error.backoff.ms=10'.split(' '),
    ...['-X', `client.rack=${RACKS[follower.id - 1]}`],
  ]);
  const waitingFetches = 'server_delayedoperationpurgatory_purgatorysize{delayedOperation="Fetch"}';
  await eventually(async () => expect(await metric(follower, waitingFetches)).toBe(1));
  await own.cluster.cut(leader, follower);
  await own.write('left', ['two']);
  expect((await reading).stdout).toBe('one\ntwo\n');
});
