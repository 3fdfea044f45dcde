import { Coordinator, type KafkaClient } from '@odradek/client';
import { DEAD_LETTER_TOPIC_KEY, SHARE_STATE_TOPIC } from '@odradek/metadata';
import {
  AcknowledgeType,
  AlterShareGroupOffsetsApi,
  ConfigResourceType,
  DeleteRecordsApi,
  DeleteTopicsApi,
  DescribeShareGroupOffsetsApi,
  errorName,
  IncrementalAlterConfigsApi,
  readRecords,
  ShareFetchApi,
} from '@odradek/protocol';
import { expect, test } from 'vitest';
import { type Cast, scenario, type Stage, TOPIC } from '../test-support/stage.ts';
import type { BrokerMachine } from '../world/broker-machine.ts';

const { ACCEPT, REJECT, RENEW } = AcknowledgeType;
const groupId = 'queue';
const LONG_LOCKS = { 'share.record.lock.duration.ms': '60000' };

async function configure(stage: Stage, values: Record<string, string>) {
  const configs = Object.entries(values).map(([name, value]) => ({ name, value }));
  const resources = [{ resourceType: ConfigResourceType.GROUP, resourceName: groupId, configs }];
  await stage.client.sendToAny(IncrementalAlterConfigsApi, { resources });
}

async function startAt(stage: Stage, startOffset: number) {
  const request = { groupId, topics: [{ topicName: TOPIC, partitions: [{ startOffset }] }] };
  await new Coordinator(stage.client, 'Group', groupId).ask(AlterShareGroupOffsetsApi, request, (reply) =>
    reply.errorCode ? reply : reply.responses[0].partitions[0],
  );
}

/** `a` leads the topic, and `c` keeps the group's state. */
async function begin(stage: Stage, { b, c, controller }: Cast, configs = LONG_LOCKS, startOffset = 0) {
  await configure(stage, configs);
  await startAt(stage, startOffset);
  await stage.reassign([c, b, controller], SHARE_STATE_TOPIC);
  await stage.cluster.untilAtRest();
  await stage.elect(c, SHARE_STATE_TOPIC);
}

async function progress(stage: Stage) {
  const groups = [{ groupId, topics: [{ topicName: TOPIC, partitions: [0] }] }];
  const reply = await stage.client.sendToAny(DescribeShareGroupOffsetsApi, { groups });
  const { startOffset, lag } = reply.groups[0].topics[0].partitions[0];
  return { startOffset, lag };
}

let memberCount = 0;

/** Opens a session. Each call of the result is a fetch, which may first acknowledge one offset. */
function sessionAt(stage: Stage, machine: BrokerMachine, client: KafkaClient = stage.clientOf(machine)) {
  const identity = { groupId, memberId: `member ${++memberCount}` };
  const { topicId } = stage.state;
  let shareSessionEpoch = 0;
  return async ({ offset = -1, type = ACCEPT, ...limits } = {}) => {
    const acknowledgementBatches =
      offset < 0 ? [] : [{ firstOffset: offset, lastOffset: offset, acknowledgeTypes: [type] }];
    const reply = await client.sendToAny(ShareFetchApi, {
      ...identity,
      shareSessionEpoch: shareSessionEpoch++,
      maxWaitMs: 300,
      maxRecords: 100,
      batchSize: 100,
      topics: [{ topicId, partitions: [{ acknowledgementBatches }] }],
      ...limits,
    });
    const part = reply.responses[0]?.partitions[0];
    const errorCode = reply.errorCode || part?.acknowledgeErrorCode || part?.errorCode;
    if (errorCode) return errorName(errorCode);
    return (part?.acquiredRecords ?? [])
      .map((each) => `${each.firstOffset}-${each.lastOffset} #${each.deliveryCount}`)
      .join();
  };
}

test(
  'a deposed leader hands out nothing that its successor has seen accepted, and its acknowledgements are fenced',
  scenario(async (stage, cast) => {
    const { a, b, controller } = cast;
    await begin(stage, cast);
    await stage.write();
    const [holder, latecomer] = [sessionAt(stage, a), sessionAt(stage, a)];
    expect(await holder({ maxRecords: 1 })).toBe('0-0 #1');
    expect(await latecomer({ maxRecords: 0, maxWaitMs: 0 })).toBe('');
    stage.cutOneWay(controller, a);
    await stage.elect(b);
    await stage.until(() => stage.logOn(b).highWatermark === 2);
    const successor = sessionAt(stage, b);
    expect(await successor({ maxWaitMs: 1000 })).toBe('0-1 #1');
    expect(await successor({ offset: 1, maxWaitMs: 0 })).toBe('');
    expect(stage.brokerOn(a).metadataCache.partition(stage.state).leader).toBe(a.brokerId);
    expect(await latecomer()).toBe('NOT_LEADER_OR_FOLLOWER');
    expect(stage.hasLogged(/^Dropping the share partition .*FENCED_LEADER_EPOCH/, a)).toBe(true);
    expect(await holder({ offset: 0 })).toBe('UNKNOWN_TOPIC_OR_PARTITION');
    expect(await progress(stage)).toEqual({ startOffset: 0, lag: 1 });
  }),
);

test(
  'a group that starts at the latest offset keeps that start through a failover before its first acknowledgement',
  scenario(async (stage, cast) => {
    const { a, b } = cast;
    await begin(stage, cast, LONG_LOCKS, -1);
    expect(await sessionAt(stage, a)()).toBe('');
    await stage.write(2);
    await stage.elect(b);
    expect(await sessionAt(stage, b)({ maxWaitMs: 1000 })).toBe('1-2 #1');
  }),
);

test(
  'members keep their locks through the death of the share coordinator, and an acknowledgement waits for the next',
  scenario(async (stage, cast) => {
    await begin(stage, cast);
    await stage.write();
    const fetch = sessionAt(stage, cast.a);
    expect(await fetch()).toBe('0-1 #1');
    cast.c.crash();
    expect(await fetch({ offset: 0 })).toBe('');
    expect(await progress(stage)).toEqual({ startOffset: 1, lag: 1 });
  }),
);

test(
  'a reset takes effect although a forgotten session keeps the share partition in memory',
  scenario(async (stage, cast) => {
    await begin(stage, cast);
    const forgotten = sessionAt(stage, cast.a);
    await forgotten();
    await forgotten({ offset: 0 });
    await startAt(stage, 0);
    const fetch = sessionAt(stage, cast.a);
    expect([await fetch(), await fetch()]).toEqual(['NOT_LEADER_OR_FOLLOWER', '0-0 #1']);
  }),
);

test(
  'a fetch waits for its minimum of bytes and acquires nothing meanwhile, and a lock that runs out wakes another',
  scenario(async (stage, cast) => {
    await begin(stage, cast, { 'share.record.lock.duration.ms': '2000' });
    const [patient, eager] = [sessionAt(stage, cast.a), sessionAt(stage, cast.a)];
    const waiting = patient({ minBytes: 200, maxWaitMs: 9000 });
    await stage.cluster.sleep(500);
    expect(await eager()).toBe('0-0 #1');
    await stage.write(3);
    expect(await waiting).toBe('1-3 #1');
    expect(await eager({ maxWaitMs: 9000 })).toBe('0-0 #2');
  }),
);

test(
  'a renewed lock lasts for another duration, and then runs out',
  scenario(async (stage, cast) => {
    await begin(stage, cast, { 'share.record.lock.duration.ms': '2000' });
    const [holder, rival] = [sessionAt(stage, cast.a), sessionAt(stage, cast.a)];
    expect(await holder()).toBe('0-0 #1');
    await stage.cluster.sleep(1500);
    const noFetch = { maxWaitMs: 0, maxBytes: 0, maxRecords: 0 };
    expect(await holder({ offset: 0, type: RENEW, isRenewAck: true, ...noFetch })).toBe('');
    expect(await rival({ maxWaitMs: 1500 })).toBe('');
    expect(await rival({ maxWaitMs: 1000 })).toBe('0-0 #2');
    expect(await holder({ offset: 0 })).toBe('INVALID_RECORD_STATE');
  }),
);

test(
  'a start beyond the end of the log is kept through a failover',
  scenario(async (stage, cast) => {
    await begin(stage, cast, LONG_LOCKS, 3);
    for (let count = 0; count < 2; count++) expect(await sessionAt(stage, cast.a)()).toBe('');
    await stage.elect(cast.b);
    await stage.write(3);
    expect(await sessionAt(stage, cast.b)({ maxWaitMs: 1000 })).toBe('3-3 #1');
  }),
);

test(
  'a record that is deleted while a member holds it can be accepted, and the others are passed over',
  scenario(async (stage, cast) => {
    await begin(stage, cast);
    await stage.write(3);
    const fetch = sessionAt(stage, cast.a);
    expect(await fetch({ maxRecords: 1 })).toBe('0-0 #1');
    const topics = [{ name: TOPIC, partitions: [{ offset: 3 }] }];
    await stage.clientOf(cast.a).sendToAny(DeleteRecordsApi, { topics, timeoutMs: 1000 });
    expect(await fetch()).toBe('3-3 #1');
    expect(await fetch({ offset: 0 })).toBe('');
    expect(await progress(stage)).toEqual({ startOffset: 3, lag: 1 });
  }),
);

test(
  'a slow member gets records although it does not wait for them, and the lease has lapsed',
  scenario(async (stage, cast) => {
    await begin(stage, cast);
    const fetch = sessionAt(stage, cast.a);
    await fetch();
    await stage.write();
    await stage.cluster.sleep(1000);
    expect(await fetch({ maxWaitMs: 0 })).toBe('1-1 #1');
  }),
);

test(
  'a broker refuses a session too many, until a connection closes',
  scenario(
    async (stage, cast) => {
      await begin(stage, cast);
      const client = stage.clientOf(cast.a);
      await sessionAt(stage, cast.a, client)();
      expect(await sessionAt(stage, cast.a)()).toBe('SHARE_SESSION_LIMIT_REACHED');
      client.close();
      await stage.cluster.sleep(100);
      expect(await sessionAt(stage, cast.a)({ maxWaitMs: 1000 })).toBe('0-0 #2');
    },
    { overrides: { 'group.share.max.share.sessions': '1' } },
  ),
);

test(
  'a dead letter outlasts an outage of its topic and a failover, and goes without a record that is too large',
  scenario(async (stage, cast) => {
    const { a, b, c } = cast;
    const config = { [DEAD_LETTER_TOPIC_KEY]: 'true', 'max.message.bytes': '280' };
    await stage.createTopic('dlq.queue', [[c]], config);
    const deadLetters = {
      'errors.deadletterqueue.topic.name': 'dlq.queue',
      'errors.deadletterqueue.copy.record.enable': 'true',
    };
    await begin(stage, cast, { ...LONG_LOCKS, ...deadLetters });
    await stage.client.produce(TOPIC, 0, [{ key: Buffer.from('k'), value: Buffer.alloc(300, 'v') }]);
    const fetch = sessionAt(stage, a);
    await fetch();
    c.crash();
    for (const offset of [0, 1]) expect(await fetch({ offset, type: REJECT })).toBe('');
    await stage.elect(b);
    expect(await sessionAt(stage, b)()).toBe('');
    expect(await progress(stage)).toEqual({ startOffset: 0, lag: 2 });
    await stage.heal();
    await stage.until(() => stage.logOn(c, 'dlq.queue').highWatermark === 2);
    const { records } = await stage.client.fetch('dlq.queue', 0, 0);
    expect(records.map(({ value, headers }) => `${headers[2].value}: ${value}`)).toEqual([
      '0: record 0',
      '1: null',
    ]);
  }),
);

test(
  'a record whose dead-letter topic has not agreed to be one is archived, with a warning',
  scenario(async (stage, cast) => {
    await stage.createTopic('dlq.queue', [[cast.c]]);
    await begin(stage, cast, { 'errors.deadletterqueue.topic.name': 'dlq.queue' });
    const fetch = sessionAt(stage, cast.a);
    await fetch();
    await fetch({ offset: 0, type: REJECT });
    expect(stage.hasLogged(/without dead letters in dlq.queue: it does not have errors/, cast.a)).toBe(true);
    expect(await progress(stage)).toEqual({ startOffset: 1, lag: 0 });
    expect(stage.logOn(cast.c, 'dlq.queue').logEndOffset).toBe(0);
  }),
);

test(
  'a dead-letter topic is created on first use, if the brokers allow that',
  scenario(
    async (stage, cast) => {
      await begin(stage, cast, { 'errors.deadletterqueue.topic.name': 'dlq.queue' });
      const fetch = sessionAt(stage, cast.a);
      await fetch();
      await fetch({ offset: 0, type: REJECT });
      expect((await stage.client.fetch('dlq.queue', 0, 0, { maxWaitMs: 1000 })).records).toHaveLength(1);
    },
    { overrides: { 'errors.deadletterqueue.auto.create.topics.enable': 'true' } },
  ),
);

test(
  'a dead letter waits while too few brokers are alive to create its topic',
  scenario(
    async (stage, cast) => {
      await begin(stage, cast, { 'errors.deadletterqueue.topic.name': 'dlq.queue' });
      const fetch = sessionAt(stage, cast.a);
      await fetch();
      cast.b.crash();
      await stage.until(() => stage.state.isr.length === 2);
      await fetch({ offset: 0, type: REJECT });
      await stage.until(() => stage.hasLogged(/^Dead letters wait for enough brokers/, cast.a));
      await stage.heal();
      await stage.until(() => stage.stateOf('dlq.queue'));
      expect((await stage.client.fetch('dlq.queue', 0, 0, { maxWaitMs: 1000 })).records).toHaveLength(1);
    },
    {
      overrides: {
        'errors.deadletterqueue.auto.create.topics.enable': 'true',
        'default.replication.factor': '4',
      },
    },
  ),
);

test(
  'the state ends with its topic',
  scenario(
    async (stage, cast) => {
      await begin(stage, cast);
      const fetch = sessionAt(stage, cast.a);
      await fetch();
      await stage.client.sendToAny(DeleteTopicsApi, { topics: [{ name: TOPIC }], timeoutMs: 1000 });
      expect(await fetch({ offset: 0 })).toBe('UNKNOWN_TOPIC_ID');
      await stage.cluster.untilAtRest();
      const log = stage.logOn(cast.c, SHARE_STATE_TOPIC);
      const [last] = await log.read(log.logEndOffset - 1, log.logEndOffset, 1000, true);
      expect(readRecords(last)).toMatchObject([{ value: null }]);
    },
    { endsBroken: true },
  ),
);
