import { Coordinator, Group, KafkaClient, TransactionalProducer } from '@odradek/client';
import { TRANSACTION_STATE_TOPIC } from '@odradek/metadata';
import { nodeClock, nodeNetwork, nodeRandom } from '@odradek/platform';
import {
  CoordinatorType,
  DeleteTopicsApi,
  DescribeTransactionsApi,
  EndTxnApi,
  ErrorCode,
  FindCoordinatorApi,
  ListOffsetsTimestamp,
  OffsetFetchApi,
} from '@odradek/protocol';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { askCoordinator, committedOffsets } from '../../support/groups.ts';
import { useCommandLine } from '../admin-cli/support.ts';

const TIMEOUT_MS = 300_000;
const TOPICS = ['orders', 'fenced', 'late', 'doomed', 'decided', 'open', 'listed', 'hanging', 'printed'];

const odradek = useCommandLine({
  topics: TOPICS.map((name) => ({ name, partitions: 3, replicationFactor: 3 })),
  overrides: {
    'auto.leader.rebalance.enable': false,
    'offsets.topic.num.partitions': 3,
    'transaction.state.log.num.partitions': 3,
  },
});
let cluster, client: KafkaClient;

beforeAll(() => {
  cluster = odradek.cluster();
  client = new KafkaClient(
    { clock: nodeClock, network: nodeNetwork, random: nodeRandom },
    { bootstrapServers: cluster.bootstrapServers, isolationLevel: 'read_committed' },
  );
});
afterAll(() => client?.close());

const partitionsOf = (topic: string) => [0, 1, 2].map((partition) => ({ topic, partition }));
const start = (id: string) => TransactionalProducer.start(client, id, TIMEOUT_MS);

function olderClient() {
  const older = new KafkaClient(client.platform, { ...client.options, transactionVersion: 1 });
  onTestFinished(() => older.close());
  return older;
}

/** Begins a transaction with one record in each partition. */
async function write(producer: TransactionalProducer, topic: string, value: string) {
  for (const target of partitionsOf(topic)) await producer.send(target, [{ value: Buffer.from(value) }]);
}

async function readCommitted({ topic, partition }) {
  const values = [];
  const end = await client.listOffsets(topic, partition, ListOffsetsTimestamp.LATEST);
  for (let offset = 0; offset < end;) {
    const { records, nextOffset } = await client.fetch(topic, partition, offset);
    values.push(...records.map(({ value }) => String(value)));
    offset = nextOffset;
  }
  return values;
}

const expectEverywhere = (topic: string, values: string[]) =>
  eventually(async () => {
    for (const target of partitionsOf(topic)) expect(await readCommitted(target)).toEqual(values);
  });

const describeTransaction = (id: string) =>
  new Coordinator(client, 'Transaction', id).ask(
    DescribeTransactionsApi,
    { transactionalIds: [id] },
    (response) => response.transactionStates[0],
  );
const expectState = (id: string, state: string) =>
  eventually(async () => expect((await describeTransaction(id)).transactionState).toBe(state));

async function coordinatorOf(key: string) {
  const { nodeId } = await client.sendToAny(
    FindCoordinatorApi,
    { key, keyType: CoordinatorType.TRANSACTION },
    3,
  );
  return cluster.broker(nodeId);
}

describe('a transaction', () => {
  it('shows its records and offsets together or not at all, with kafkajs', async () => {
    const producer = new Kafka({ brokers: cluster.bootstrapServers, logLevel: logLevel.NOTHING }).producer({
      transactionalId: 'kafkajs',
      createPartitioner: Partitioners.DefaultPartitioner,
    });
    onTestFinished(() => producer.disconnect());
    await producer.connect();
    for (const [offset, outcome] of ['commit', 'abort', 'commit', 'abort'].entries()) {
      const transaction = await producer.transaction();
      const messages = [0, 1, 2].map((partition) => ({ partition, value: `${outcome} ${offset}` }));
      await transaction.send({ topic: 'orders', messages });
      const topics = [{ topic: 'orders', partitions: [{ partition: 0, offset: String(offset) }] }];
      await transaction.sendOffsets({ consumerGroupId: 'billing', topics });
      await transaction[outcome]();
    }
    await expectState('kafkajs', 'CompleteAbort');
    await expectEverywhere('orders', ['commit 0', 'commit 2']);
    expect(await committedOffsets(client, 'billing', 'orders', [0])).toEqual([2]);
  });

  it('is printed by odradek consume without its markers, and with read_committed only once committed', async () => {
    const producer = await start('printer');
    for (const outcome of ['abort', 'commit'] as const) {
      await write(producer, 'printed', outcome);
      await producer.end(outcome);
    }
    await write(producer, 'printed', 'open');
    const consume = 'consume --topic printed --partition 0 --from-beginning --until-end';
    const outputs = await Promise.all([
      odradek.output(consume),
      odradek.output(`${consume} --isolation-level read_committed`),
    ]);
    await producer.end('abort');
    await expectState('printer', 'CompleteAbort');
    expect(outputs.map((output) => output.trim().split('\n'))).toEqual([
      ['abort', 'commit', 'open'],
      ['commit'],
    ]);
  });

  it('is aborted by its successor, and its producer is refused in the words of its version', async () => {
    const zombie = await start('contested');
    await write(zombie, 'fenced', 'zombie');
    const successor = await start('contested');
    await write(successor, 'fenced', 'successor');

    const { id } = await coordinatorOf('contested');
    const connection = await client.connectionTo(id);
    const end = (version) => connection.send(EndTxnApi, { ...zombie.identity, committed: false }, version);
    expect((await end(1)).errorCode).toBe(ErrorCode.INVALID_PRODUCER_EPOCH);
    expect((await end(2)).errorCode).toBe(ErrorCode.PRODUCER_FENCED);
    await expect(zombie.send({ topic: 'fenced', partition: 0 }, [{ value: null }])).rejects.toMatchObject({
      code: ErrorCode.INVALID_PRODUCER_EPOCH,
    });
    await successor.end('commit');
    await expectEverywhere('fenced', ['successor']);
  });

  it('of version 1 takes no write outside its partitions, and times out', async () => {
    const older = olderClient();
    const producer = await TransactionalProducer.start(older, 'slow', TIMEOUT_MS);
    for (const target of partitionsOf('late')) {
      await expect(producer.send(target, [{ value: null }])).rejects.toMatchObject({
        code: ErrorCode.TRANSACTION_ABORTABLE,
      });
    }
    const hasty = await TransactionalProducer.start(older, 'hasty', 1);
    await hasty.addPartitions(partitionsOf('late'));
    await expectState('hasty', 'CompleteAbort');
    await expect(hasty.end('commit')).rejects.toMatchObject({ code: ErrorCode.PRODUCER_FENCED });
  });

  it('completes though one of its topics is deleted', async () => {
    const producer = await start('orphan');
    await write(producer, 'doomed', 'lost');
    await client.sendToAny(DeleteTopicsApi, { topics: [{ name: 'doomed' }], timeoutMs: 30_000 });
    await producer.end('commit');
    await expectState('orphan', 'CompleteCommit');
  });
});

describe('a new coordinator', () => {
  it('finishes what its predecessor decided, and carries on what was open', async () => {
    const [decided, open] = [await start('survivor'), await start('survivor-2')];
    const coordinator = await coordinatorOf('survivor');
    await write(decided, 'decided', 'kept');
    await decided.sendOffsets(new Group(client, 'audit'), [{ topic: 'decided', partition: 0, offset: 1 }]);
    await write(open, 'open', 'kept');
    await open.sendOffsets(new Group(client, 'audit'), [{ topic: 'open', partition: 0, offset: 1 }]);
    expect((await coordinatorOf('survivor-2')).id).toBe(coordinator.id);

    // The decision replicates, but the other two brokers cannot commit the markers of the partitions that they lead.
    const [left, right] = cluster.brokers.filter(({ id }) => id !== coordinator.id);
    await cluster.cut(left, right);
    await decided.end('commit');
    expect((await describeTransaction('survivor')).transactionState).toBe('PrepareCommit');
    await coordinator.kill();
    await cluster.heal();

    await expectEverywhere('decided', ['kept']);
    await expectState('survivor', 'CompleteCommit');
    await expectEverywhere('open', []);
    const wanted = ['decided', 'open'].map((name) => ({ name, partitionIndexes: [0] }));
    const request = { groups: [{ groupId: 'audit', topics: wanted }], requireStable: true };
    const { groups } = await askCoordinator(client, 'audit', OffsetFetchApi, request);
    expect(groups[0].topics.map(({ partitions }) => partitions[0])).toMatchObject([
      { committedOffset: 1, errorCode: ErrorCode.NONE },
      { committedOffset: -1, errorCode: ErrorCode.UNSTABLE_OFFSET_COMMIT },
    ]);

    await open.end('commit');
    await expectState('survivor-2', 'CompleteCommit');
    await expectEverywhere('open', ['kept']);
    expect(await committedOffsets(client, 'audit', 'open', [0])).toEqual([1]);
    await coordinator.start();
    await cluster.waitUntilHealthy();
  });
});

describe('an operator', () => {
  it('sees open transactions in the command, the metrics and /state', async () => {
    const producer = await start('listed');
    await write(producer, 'listed', 'open');
    const { id, httpAddress } = await coordinatorOf('listed');
    const { producerId } = producer.identity;
    const [list, description, producers, matching] = await Promise.all([
      odradek.json('transactions --list --state ongoing'),
      odradek.output('transactions --describe --transactional-id listed'),
      odradek.json('transactions --describe-producers --topic listed --partition 1'),
      odradek.json('transactions --list --transactional-id-pattern l.st.*'),
      odradek.fail('transactions --list --transactional-id-pattern (', 1, 'INVALID_REGULAR_EXPRESSION'),
      odradek.fail('transactions --describe --transactional-id nobody', 1, 'nobody does not exist'),
      odradek.fail('transactions --abort --topic listed --partition 0 --start-offset 0', 1, 'No hanging'),
    ]);
    expect(list).toEqual([{ transactionalId: 'listed', coordinator: id, producerId, state: 'Ongoing' }]);
    expect(matching).toEqual(list);
    expect(description).toMatch(/listed +Ongoing .* listed-0,listed-1,listed-2/);
    expect(producers).toMatchObject([{ producerId, lastSequence: 0, transactionStartOffset: 0 }]);

    const get = (path) => fetch(`http://${httpAddress}${path}`);
    expect(await (await get('/metrics')).text()).toContain('\nkafka_coordinator_transaction_open 1\n');
    expect((await (await get('/state')).json()).transactionCoordinator.open).toMatchObject([
      { transactionalId: 'listed', transactionState: 'Ongoing' },
    ]);
    await producer.end('abort');
  });

  it('finds and aborts a transaction that its coordinator has forgotten', async () => {
    const producer = await start('forgotten');
    const target = { topic: 'hanging', partition: 0 };
    await producer.addPartitions([target]);
    await producer.send(target, [{ value: Buffer.from('stuck') }]);
    await client.produce('hanging', 0, [{ value: Buffer.from('behind it') }]);
    await client.sendToAny(DeleteTopicsApi, {
      topics: [{ name: TRANSACTION_STATE_TOPIC }],
      timeoutMs: 30_000,
    });
    expect(await readCommitted(target)).toEqual([]);

    expect(await odradek.json('transactions --find-hanging --topic hanging')).toMatchObject([
      { ...target, producerId: producer.identity.producerId, transactionStartOffset: 0 },
    ]);
    await odradek.succeed('transactions --abort --topic hanging --partition 0 --start-offset 0');
    expect(await readCommitted(target)).toEqual(['behind it']);
  });
});
