import { TransactionalProducer } from '@odradek/client';
import { TRANSACTION_STATE_TOPIC } from '@odradek/metadata';
import { EndTxnApi, ErrorCode } from '@odradek/protocol';
import { expect, test } from 'vitest';
import { whyUnstable } from '../checkers/health.ts';
import { type Cast, scenario, type Stage } from '../test-support/stage.ts';
import { readToEnd } from '../workloads/topics.ts';

const LEFT = { topic: 'left', partition: 0 };
const RIGHT = { topic: 'right', partition: 0 };
const TIMEOUT_MS = 8000;

const record = (value: string) => [{ value: Buffer.from(value) }];
const start = (stage: Stage): Promise<TransactionalProducer> =>
  TransactionalProducer.start(stage.client, 'writer', TIMEOUT_MS);

/** `a` leads LEFT, `b` leads RIGHT, and `c` is the coordinator. Returns a producer that has added both. */
async function begin(stage: Stage, { a, b, c, controller }: Cast): Promise<TransactionalProducer> {
  await stage.createTopic(LEFT.topic, [[a, b, controller]]);
  await stage.createTopic(RIGHT.topic, [[b, a, controller]]);
  await start(stage);
  await stage.reassign([c, b, controller], TRANSACTION_STATE_TOPIC);
  await stage.cluster.untilAtRest();
  await stage.elect(c, TRANSACTION_STATE_TOPIC);
  const producer = await start(stage);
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
    const producer = await writeBoth(await begin(stage, cast), 'aborted');
    await producer.end('abort');
    await stage.until(() => stage.logOn(cast.a, LEFT.topic).lastStableOffset === 2);
    await expect(producer.send(LEFT, record('late'))).rejects.toThrow('INVALID_TXN_STATE');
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

test(
  'a deposed coordinator does not take the commit of a later transaction for a repeat',
  scenario(async (stage, cast) => {
    const { b, c } = cast;
    const producer = await writeBoth(await begin(stage, cast), 'one');
    await producer.end('commit');
    await committedValues(stage);
    await stage.cluster.sleep(100);
    stage.isolate(c);
    await stage.until(() => stage.stateOf(TRANSACTION_STATE_TOPIC)?.leader === b.brokerId);
    const answer = await stage.clientOf(c).sendToAny(EndTxnApi, { ...producer.identity, committed: true });
    expect(answer.errorCode).not.toBe(ErrorCode.NONE);
  }),
);
