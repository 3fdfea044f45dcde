import { Group, TransactionalProducer } from '@odradek/client';
import { TRANSACTION_STATE_TOPIC } from '@odradek/metadata';
import { EndTxnApi, ErrorCode, TxnOffsetCommitApi } from '@odradek/protocol';
import { expect, test } from 'vitest';
import { whyUnstable } from '../checkers/health.ts';
import { type Cast, scenario, type Stage } from '../test-support/stage.ts';
import { LateRequests } from '../workloads/late-requests.ts';
import { readToEnd } from '../workloads/topics.ts';

const LEFT = { topic: 'left', partition: 0 };
const RIGHT = { topic: 'right', partition: 0 };
const TIMEOUT_MS = 8000;

const record = (value: string) => [{ value: Buffer.from(value) }];
const start = (stage: Stage, client = stage.client): Promise<TransactionalProducer> =>
  TransactionalProducer.start(client, 'writer', TIMEOUT_MS);
const clientIn = (stage: Stage, transactionVersion: 1 | 2) =>
  stage.cluster.client('client', { transactionVersion });

/** `a` leads LEFT, `b` leads RIGHT, and `c` is the coordinator. Returns a producer that has added both. */
async function begin(
  stage: Stage,
  { a, b, c, controller }: Cast,
  client = stage.client,
): Promise<TransactionalProducer> {
  await stage.createTopic(LEFT.topic, [[a, b, controller]]);
  await stage.createTopic(RIGHT.topic, [[b, a, controller]]);
  await start(stage);
  await stage.reassign([c, b, controller], TRANSACTION_STATE_TOPIC);
  await stage.cluster.untilAtRest();
  await stage.elect(c, TRANSACTION_STATE_TOPIC);
  const producer = await start(stage, client);
  await producer.addPartitions([LEFT, RIGHT]);
  return producer;
}

async function writeBoth(producer: TransactionalProducer, value: string): Promise<TransactionalProducer> {
  for (const target of [LEFT, RIGHT]) await producer.send(target, record(value));
  return producer;
}

/** Undoes the faults, and reads both partitions once no replica has a transaction open. */
async function committedValues(stage: Stage): Promise<string[][]> {
  await stage.heal();
  await stage.cluster.until(() => whyUnstable(stage.cluster.machines));
  const reader = stage.cluster.client('reader', { isolationLevel: 'read_committed' });
  const reads = await Promise.all([LEFT, RIGHT].map(({ topic }) => readToEnd(reader, topic, 0)));
  return reads.map((records) => records.map(({ value }) => value));
}

test(
  'KAFKA-12153: a transaction that is truncated away holds back no stable offset',
  scenario(async (stage, cast) => {
    const { a, b, controller } = cast;
    const { identity } = await begin(stage, cast);
    stage.cut(a, [b, controller]);
    const once = stage.cluster.client('client', { retryTimeoutMs: 0 });
    const options = { ...identity, baseSequence: 0, isTransactional: true };
    const attempt = once.produce(LEFT.topic, 0, record('lost'), options).catch(() => 'failed');
    await stage.until(() => stage.logOn(a, LEFT.topic).logEndOffset === 1);
    stage.isolate(a);
    await stage.until(() => stage.stateOf(LEFT.topic)?.leader === b.brokerId);
    expect(await attempt).toBe('failed');
    await stage.client.produce(LEFT.topic, 0, [...record('one'), ...record('two')]);
    await stage.heal();

    expect(stage.hasLogged(/^Truncating/, a)).toBe(true);
    expect(stage.logOn(a, LEFT.topic)).toMatchObject({ lastStableOffset: 2, logEndOffset: 2 });
    expect(stage.logOn(a, LEFT.topic).activeProducers()).toEqual([]);
  }),
);

test(
  'a marker counts only once it is replicated, and one that is truncated is written again',
  scenario(async (stage, cast) => {
    const { a, b, controller } = cast;
    const producer = await writeBoth(await begin(stage, cast), 'one');
    stage.cut(a, [b, controller]);
    await producer.end('commit');
    await stage.until(() => stage.logOn(a, LEFT.topic).logEndOffset === 2);
    expect(stage.logOn(a, LEFT.topic).lastStableOffset).toBe(0);
    a.crash();
    await stage.until(() => stage.logOn(b, LEFT.topic).lastStableOffset >= 2);
    expect(await committedValues(stage)).toEqual([['one'], ['one']]);
  }),
);

test(
  'the next coordinator finishes a commit that has reached only one partition',
  scenario(async (stage, cast) => {
    const { a, b, c } = cast;
    const producer = await writeBoth(await begin(stage, cast), 'one');
    stage.cut(c, [a]);
    await producer.end('commit');
    await stage.until(() => stage.logOn(b, RIGHT.topic).lastStableOffset === 2);
    expect(stage.logOn(a, LEFT.topic).logEndOffset).toBe(1);
    c.crash();
    await stage.until(() => stage.logOn(a, LEFT.topic).lastStableOffset >= 2);
    expect(await committedValues(stage)).toEqual([['one'], ['one']]);
  }),
);

test(
  'a commit that only its coordinator has logged sends no marker, and dies with it',
  scenario(async (stage, cast) => {
    const { a, b, c, controller } = cast;
    const { identity } = await writeBoth(await begin(stage, cast), 'one');
    await stage.cluster.untilAtRest();
    stage.cut(c, [b, controller]);
    const answer = await stage.clientOf(c).sendToAny(EndTxnApi, { ...identity, committed: true });
    expect(answer.errorCode).not.toBe(ErrorCode.NONE);
    expect(stage.logOn(a, LEFT.topic).logEndOffset).toBe(1);
    c.crash();
    await stage.until(() => stage.stateOf(TRANSACTION_STATE_TOPIC)?.leader === b.brokerId);
    // The transaction's timeout ends it.
    await stage.until(() => stage.logOn(a, LEFT.topic).lastStableOffset >= 2);
    expect(await committedValues(stage)).toEqual([[], []]);
  }),
);

test(
  'a batch that arrives after its abort is refused, and leaves no transaction hanging',
  scenario(async (stage, cast) => {
    const producer = await writeBoth(await begin(stage, cast, clientIn(stage, 1)), 'aborted');
    await producer.end('abort');
    await stage.until(() => stage.logOn(cast.a, LEFT.topic).lastStableOffset === 2);
    await expect(producer.send(LEFT, record('late'))).rejects.toThrow('TRANSACTION_ABORTABLE');
    expect(stage.logOn(cast.a, LEFT.topic).logEndOffset).toBe(2);
    expect(await committedValues(stage)).toEqual([[], []]);
  }),
);

test(
  'KAFKA-17754: a late EndTxn does not end a transaction of a later epoch',
  scenario(async (stage, cast) => {
    const earlier = await writeBoth(await begin(stage, cast), 'one');
    await earlier.end('commit');
    const later = await start(stage);
    await later.addPartitions([LEFT, RIGHT]);
    await writeBoth(later, 'aborted');
    await expect(earlier.end('commit')).rejects.toThrow('PRODUCER_FENCED');
    await later.end('abort');
    expect(await committedValues(stage)).toEqual([['one'], ['one']]);
  }),
);

for (const version of [1, 2] as const) {
  test(
    `KAFKA-17754: in version ${version}, a late commit and a late offset do not count for the next transaction`,
    scenario(async (stage, cast) => {
      const late = new LateRequests(clientIn(stage, version));
      const group = new Group(late.client, 'readers');
      const producer = await writeBoth(await begin(stage, cast, late.client), 'one');
      late.delayNext(EndTxnApi);
      await producer.end('commit');

      const writeAmidLateRequest = async (value: string, offset: number) => {
        if (version === 1) await producer.addPartitions([LEFT, RIGHT]);
        await writeBoth(producer, value);
        await producer.sendOffsets(group, [{ ...LEFT, offset }]);
        expect(late.deliver()).toBe(1);
        await stage.cluster.sleep(100);
      };
      await writeAmidLateRequest('aborted', 2);
      late.delayNext(TxnOffsetCommitApi);
      await producer.sendOffsets(group, [{ ...LEFT, offset: 3 }]);
      await producer.end('abort');
      await writeAmidLateRequest('two', 4);
      await producer.end('commit');

      expect(await committedValues(stage)).toEqual([
        ['one', 'two'],
        ['one', 'two'],
      ]);
      expect(await group.committedOffsets()).toEqual([{ ...LEFT, offset: 4 }]);
    }),
  );
}

test(
  'a client that goes back to a connection which it had replaced loses only that connection',
  scenario(async (stage, cast) => {
    const [older, newer] = [clientIn(stage, 1), clientIn(stage, 1)];
    const producer = await begin(stage, cast, older);
    await producer.send(LEFT, record('first'));
    const options = { ...producer.identity, baseSequence: 1, isTransactional: true };
    const connections = await Promise.all(
      [cast.a, cast.b, cast.c].map(({ brokerId }) => older.connectionTo(brokerId)),
    );
    await newer.produce(LEFT.topic, 0, record('second'), options);
    await older.produce(LEFT.topic, 0, record('third'), { ...options, baseSequence: 2 });
    await producer.send(RIGHT, record('other'));
    await producer.end('commit');
    expect(connections.map(({ isOpen }) => isOpen)).toEqual([false, true, true]);
    expect(await committedValues(stage)).toEqual([['first', 'second', 'third'], ['other']]);
  }),
);

test(
  'a deposed coordinator does not take the commit of a later transaction for a repeat',
  scenario(async (stage, cast) => {
    const { b, c } = cast;
    const producer = await writeBoth(await begin(stage, cast, clientIn(stage, 1)), 'one');
    await producer.end('commit');
    await committedValues(stage);
    await stage.cluster.sleep(100);
    stage.isolate(c);
    await stage.until(() => stage.stateOf(TRANSACTION_STATE_TOPIC)?.leader === b.brokerId);
    const answer = await stage.clientOf(c).sendToAny(EndTxnApi, { ...producer.identity, committed: true }, 4);
    expect(answer.errorCode).not.toBe(ErrorCode.NONE);
  }),
);
