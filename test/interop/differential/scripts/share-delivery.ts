import {
  AcknowledgeType,
  AlterShareGroupOffsetsApi,
  CreatePartitionsApi,
  DeleteGroupsApi,
  DeleteRecordsApi,
  DeleteShareGroupOffsetsApi,
  DescribeConfigsApi,
  DescribeShareGroupOffsetsApi,
  FetchApi,
  FindCoordinatorApi,
  IncrementalAlterConfigsApi,
  OffsetCommitApi,
  ProduceApi,
  readRecords,
  ShareGroupHeartbeatApi,
  splitBatches,
} from '@odradek/protocol';
import { configuring } from '../group-requests.ts';
import { batchOf, type Script, Session, UNKNOWN_TOPIC_ID } from '../session.ts';
import { type Acks, altering, createQueue, ShareMember } from '../share-member.ts';
import { TransactionalProducer, writing } from '../transactional-producer.ts';

const { GAP, ACCEPT, RELEASE, REJECT, RENEW } = AcknowledgeType;
const FINAL = { shareSessionEpoch: -1 };
const STRICT = { shareAcquireMode: 1 };
const RENEWING = { isRenewAck: true, maxWaitMs: 0, minBytes: 0, maxBytes: 0, maxRecords: 0 };

async function fill(session: Session, topic: string, ...batchSizes: number[]) {
  for (const length of batchSizes)
    await session.produce(topic, batchOf(Array.from({ length }, (_, n) => `${n}`)));
}

const describing = (groupId: string, topicName?: string, partitions = [0]) => ({
  groups: [{ groupId, topics: topicName === undefined ? null : [{ topicName, partitions }] }],
});

export const shareSessions: Script = async (session) => {
  const topicId = await createQueue(session, 'turnstile');
  await fill(session, 'turnstile', 2, 2, 2);
  const member = (id: string, broker?: number) => new ShareMember(session, 'turnstile', topicId, id, broker);
  const [a, b, c, stranger, stray] = [member('a'), member('b'), member('c'), member('d'), member('stray', 2)];

  await a.fetchNothing('no group', { groupId: null });
  await a.fetchNothing('no member id', { memberId: '' });
  await a.fetchNothing('a long member id', { memberId: 'm'.repeat(37) });
  await a.fetchNothing('no session', { shareSessionEpoch: 1 });
  await a.fetchNothing('closing no session', FINAL);
  await a.fetchNothing('opening with acknowledgements', {}, [[0, 0, ACCEPT]]);
  await a.acknowledge('opening', []);
  await a.acknowledge('no session', [], { shareSessionEpoch: 1 });
  await a.acknowledge('no member id', [], { shareSessionEpoch: 1, memberId: '' });

  await a.fetch('opening, v1', { maxRecords: 1 }, [], 1);
  await a.fetchNothing('a later epoch', { shareSessionEpoch: 5 });
  await a.acknowledge('a later epoch', [], { shareSessionEpoch: 5 });
  await a.acknowledge('v1', [[0, 0, ACCEPT]], {}, 1);
  await a.fetch('only in the session', { maxRecords: 1, topics: [] });
  await a.fetchNothing('forgotten', { topics: [], forgottenTopicsData: [{ topicId, partitions: [0] }] });
  await a.fetch('named again');
  await a.fetch('closing', FINAL, [[2, 2, ACCEPT]]);
  await a.fetchNothing('closed', { shareSessionEpoch: 5 });
  await b.fetchUntilNews('what a closed session held');
  await b.acknowledge('closing', [[1, 1, ACCEPT]], FINAL);
  await c.fetchUntilNews('what an acknowledgement closed');
  await c.fetchNothing('opening again', { shareSessionEpoch: 0 });
  await c.acknowledge('from the session before', [[3, 3, ACCEPT]]);
  c.disconnect();
  await a.fetchUntilNews('what a lost connection held');

  const asking = (id: string, partitionIndex: number) => ({
    shareSessionEpoch: 0,
    topics: [{ topicId: id, partitions: [{ partitionIndex }] }],
  });
  await b.fetch('an unknown topic', asking(UNKNOWN_TOPIC_ID, 0));
  await b.fetch('an unknown partition', asking(topicId, 7));
  await stranger.fetchUntilNews('an unknown group', { groupId: 'turnstile-absent' });
  await stray.fetch('from a follower');
  for (const each of [a, b, stranger, stray]) each.disconnect();

  const find = (label: string, key: string, version: number) =>
    session.ask(
      label,
      FindCoordinatorApi,
      { keyType: 2, coordinatorKeys: [key] },
      {
        version,
        view: ({ coordinators: [{ errorCode, nodeId }] }) => ({ errorCode, isFound: nodeId > 0 }),
      },
    );
  await find('a share partition', `turnstile:${topicId}:0`, 6);
  await find('a share partition too early', `turnstile:${topicId}:0`, 5);
  await find('no share partition', 'turnstile', 6);
};

export const shareAcknowledgements: Script = async (session) => {
  const topicId = await createQueue(session, 'chores');
  await fill(session, 'chores', 4, 4, 4, 4, 4);
  const [a, b] = ['a', 'b'].map((id) => new ShareMember(session, 'chores', topicId, id));
  const describe = (label: string) => session.ask(label, DescribeShareGroupOffsetsApi, describing('chores'));

  await a.fetch('to the end of a batch', { maxRecords: 6, batchSize: 3 });
  await b.fetch('a strict limit', { maxRecords: 3, ...STRICT });
  await b.fetch('the rest of the batch', { maxRecords: 2, ...STRICT });
  const refused: Record<string, Acks> = {
    backwards: [[2, 1, ACCEPT]],
    'out of order': [
      [2, 3, ACCEPT],
      [0, 1, ACCEPT],
    ],
    'no type': [[0, 1]],
    'too few types': [[0, 2, ACCEPT, ACCEPT]],
    'an unknown type': [[0, 0, 9]],
    'a renewal without its flag': [[0, 0, RENEW]],
    "another member's": [[8, 8, ACCEPT]],
    "partly another member's": [
      [0, 0, ACCEPT],
      [7, 8, ACCEPT],
    ],
    'never acquired': [[30, 30, ACCEPT]],
  };
  for (const [label, acks] of Object.entries(refused)) await a.acknowledge(label, acks);
  await a.acknowledge('a renewal, v1', [[0, 0, RENEW]], {}, 1);
  await a.acknowledge('a renewal', [[0, 1, RENEW]], { isRenewAck: true });
  await a.fetch('a renewal', RENEWING, [[0, 0, RENEW]]);
  await a.acknowledge('each in its own way', [
    [0, 3, ACCEPT, RELEASE, REJECT, GAP],
    [4, 7, ACCEPT],
  ]);
  await describe('with a released record');
  await a.acknowledge('before the start', [[0, 0, ACCEPT]]);
  await a.acknowledge('accepted already', [[4, 4, ACCEPT]]);
  await a.acknowledge('released already', [[1, 1, ACCEPT]]);
  await a.fetch('the released record', { maxRecords: 1 });
  await b.fetch('with acknowledgements', {}, [[8, 12, ACCEPT]]);
  await b.fetchNothing('with a wrong acknowledgement', {}, [[1, 1, ACCEPT]]);
  await a.acknowledge('the oldest', [[1, 1, ACCEPT]]);
  await describe('with acquired records');
  await b.acknowledge('the rest', [[13, 19, ACCEPT]]);
  await describe('drained');

  await fill(session, 'chores', 8);
  for (let attempt = 1; attempt <= 6; attempt++) {
    const { responses } = await a.fetch(`attempt ${attempt}`);
    const { acquiredRecords } = responses[0].partitions[0];
    const acks: Acks = acquiredRecords.map(({ firstOffset, lastOffset }) => [
      firstOffset,
      lastOffset,
      RELEASE,
    ]);
    await a.acknowledge(`release ${attempt}`, acks);
  }
  await describe('with records that were given up');
  await a.fetch('a renewal that would fetch', { isRenewAck: true });
  for (const each of [a, b]) each.disconnect();
};

export const shareConfigs: Script = async (session) => {
  const refused = {
    'share.auto.offset.reset': ['none', 'EARLIEST', 'by_duration', 'by_duration:1h', 'by_duration:-PT1H'],
    'share.isolation.level': ['committed'],
    'share.renew.acknowledge.enable': ['maybe'],
    'share.delivery.count.limit': ['1', '11'],
    'share.partition.max.record.locks': ['99', '4001'],
    'share.record.lock.duration.ms': ['14999', '60001'],
    'errors.deadletterqueue.topic.name': ['__dead'],
  };
  for (const [key, values] of Object.entries(refused)) {
    for (const value of values)
      await session.ask(
        `${key}=${value}`,
        IncrementalAlterConfigsApi,
        configuring('ledgers', { [key]: value }),
      );
  }
  const topicId = await createQueue(session, 'ledgers', {
    'share.auto.offset.reset': 'by_duration:P1DT2.5S',
    'share.isolation.level': 'read_committed',
    'share.renew.acknowledge.enable': 'false',
    'share.partition.max.record.locks': '100',
    'share.record.lock.duration.ms': '45000',
  });
  const configurationKeys = [...Object.keys(refused), 'errors.deadletterqueue.copy.record.enable'];
  await session.ask('a share group', DescribeConfigsApi, {
    resources: [{ ...configuring('ledgers', {}).resources[0], configurationKeys }],
    includeSynonyms: true,
  });

  await session.produce('ledgers', batchOf(['old'], { timestamp: 1000 }));
  const producer = await TransactionalProducer.start(session, 'ledgers');
  for (const [sequence, isCommit] of [false, true, undefined].entries()) {
    await producer.addPartitions({ ledgers: [0] });
    await session.send(ProduceApi, writing(producer.identity, 'ledgers', sequence), { version: 11 });
    if (isCommit !== undefined) await producer.end(isCommit);
  }
  await fill(session, 'ledgers', 60, 60, 60);
  await session.send(AlterShareGroupOffsetsApi, altering('ledgers', 'ledgers', -1));
  const a = new ShareMember(session, 'ledgers', topicId, 'a');
  await a.fetch('committed records');
  await a.acknowledge('a renewal that is not allowed', [[3, 3, RENEW]], { isRenewAck: true });
  await a.acknowledge('markers', [[2, 4, GAP, ACCEPT, GAP]]);
  await a.fetchNothing('behind an open transaction');
  await producer.end(true);
  await a.fetch('up to the limit on locks', { maxRecords: 500, batchSize: 500 });
  await a.fetchNothing('at the limit on locks');
  await a.acknowledge('released', [[5, 125, RELEASE]]);
  const topics = [{ name: 'ledgers', partitions: [{ offset: 126 }] }];
  await session.send(DeleteRecordsApi, { topics, timeoutMs: 30_000 });
  await a.fetchUntilNews('past deleted records');
  a.disconnect();
};

export const shareOffsets: Script = async (session) => {
  const groupId = 'backlog';
  const alter = (label: string, request: object) => session.ask(label, AlterShareGroupOffsetsApi, request);
  const describe = (label: string, request = describing(groupId)) =>
    session.ask(label, DescribeShareGroupOffsetsApi, request);
  const forget = (label: string, topicName: string, id = groupId) =>
    session.ask(label, DeleteShareGroupOffsetsApi, { groupId: id, topics: [{ topicName }] });
  const topicId = await createQueue(session, groupId);
  await session.createTopic('backlog-unread');
  await fill(session, groupId, 5, 5);

  await alter('valid', altering(groupId, groupId, 7));
  await session.askInEachVersion('all topics', DescribeShareGroupOffsetsApi, describing(groupId));
  await describe('one topic', describing(groupId, groupId));
  await describe('an unread topic', describing(groupId, 'backlog-unread'));
  await describe('an unknown topic', describing(groupId, 'absent'));
  await describe('an unknown group', describing('absent'));
  await describe('a topic of an unknown group', describing('absent', groupId));
  const member = new ShareMember(session, groupId, topicId, 'a');
  await member.fetch('from an altered offset');
  await member.acknowledge('and close', [[7, 9, ACCEPT]], FINAL);
  member.disconnect();

  await alter('an unknown topic', altering(groupId, 'absent', 0));
  await alter('an unknown partition', altering(groupId, groupId, 0, 7));
  await alter('no group id', altering('', groupId, 0));
  await forget('an unknown topic', 'absent');
  await forget('an unread topic', 'backlog-unread');
  await forget('an unknown group', groupId, 'absent');
  await forget('no group id', groupId, '');
  const topics = [{ name: groupId, partitions: [{ partitionIndex: 0 }] }];
  await session.send(OffsetCommitApi, { groupId: 'backlog-classic', topics });
  await alter('a classic group', altering('backlog-classic', groupId, 0));
  await forget('a classic group', groupId, 'backlog-classic');
  await describe('a classic group', describing('backlog-classic'));

  const joiner = { groupId, memberId: 'a', subscribedTopicNames: [groupId] };
  await session.send(ShareGroupHeartbeatApi, joiner);
  await alter('with a member', altering(groupId, groupId, 0));
  await forget('with a member', groupId);
  await session.send(ShareGroupHeartbeatApi, { ...joiner, memberEpoch: -1 });
  await describe('unchanged');
  await forget('valid', groupId);
  await describe('forgotten');
  await describe('a forgotten topic', describing(groupId, groupId));
  await alter('after forgetting', altering(groupId, groupId, 2));
  await session.ask('a share group with offsets', DeleteGroupsApi, { groupsNames: [groupId] });
  await describe('a topic of a deleted group', describing(groupId, groupId));
};

export const shareAddedPartitions: Script = async (session) => {
  const groupId = 'annex';
  await createQueue(session, groupId);
  const topics = [{ name: groupId, count: 2, assignments: [{ brokerIds: [1, 2] }] }];
  await session.send(CreatePartitionsApi, { topics, timeoutMs: 30_000 });
  await session.untilLeading(groupId, 1, 1);
  await session.produce(groupId, batchOf(['early']), 1);
  const joiner = { groupId, memberId: 'a', subscribedTopicNames: [groupId] };
  await session.until(
    ShareGroupHeartbeatApi,
    joiner,
    ({ assignment }) => assignment?.topicPartitions[0]?.partitions.length === 2,
  );
  await session.ask('an added partition', DescribeShareGroupOffsetsApi, describing(groupId, groupId, [1]));
  await session.send(ShareGroupHeartbeatApi, { ...joiner, memberEpoch: -1 });

  const other = { ...joiner, groupId: 'annex-reset' };
  await session.until(
    AlterShareGroupOffsetsApi,
    altering(other.groupId, groupId, 0),
    ({ responses }) => responses[0]?.partitions[0].errorCode === 0,
  );
  await session.until(
    ShareGroupHeartbeatApi,
    other,
    ({ assignment }) => assignment?.topicPartitions[0]?.partitions.length === 2,
  );
  const leftOut = describing(other.groupId, groupId, [1]);
  await session.ask('a partition that a first reset left out', DescribeShareGroupOffsetsApi, leftOut);
  await session.send(ShareGroupHeartbeatApi, { ...other, memberEpoch: -1 });
};

export const deadLetters: Script = async (session) => {
  // A prefix would go before the `dlq.` that the name must begin with.
  const deadTopic = `dlq.${session.prefix}parcels`;
  const unprefixed = new Session(session.brokers);
  unprefixed.controllerId = session.controllerId;
  await unprefixed.createTopic(deadTopic, [[2, 1]], { 'errors.deadletterqueue.group.enable': 'true' });
  const topicId = await createQueue(session, 'parcels', {
    'errors.deadletterqueue.topic.name': deadTopic,
    'errors.deadletterqueue.copy.record.enable': 'true',
    'share.delivery.count.limit': '2',
  });
  await fill(session, 'parcels', 3);
  const a = new ShareMember(session, 'parcels', topicId, 'a');
  const untilLetters = (count: number) =>
    unprefixed.until(
      FetchApi,
      { topics: [{ topic: deadTopic, partitions: [{ partitionMaxBytes: 10_000 }] }] },
      ({ responses }) => responses[0].partitions[0].highWatermark === count,
      { broker: 2 },
    );

  await a.fetch('the first attempt');
  await a.acknowledge('a rejection', [[0, 2, ACCEPT, REJECT, RELEASE]]);
  await untilLetters(1);
  await a.fetch('the last attempt');
  await a.acknowledge('the last release', [[2, 2, RELEASE]]);
  const { records } = (await untilLetters(2)).responses[0].partitions[0];
  const letters = [...splitBatches(records)].flatMap((batch) => readRecords(batch));
  session.record('dead letters', FetchApi, {
    letters: letters.map(({ key, value, headers }) => ({
      original: `${key}=${value}`,
      headers: headers.map((header) => `${header.key}: ${String(header.value).replace(session.prefix, '')}`),
    })),
  });
  a.disconnect();
};
