import {
  DeleteGroupsApi,
  DescribeProducersApi,
  FetchApi,
  JoinGroupApi,
  ListOffsetsApi,
  OffsetCommitApi,
  OffsetFetchApi,
  ProduceApi,
  SyncGroupApi,
  TxnOffsetCommitApi,
  WriteTxnMarkersApi,
} from '@odradek/protocol';
import { batchOf, NOW, produceRequest, type Script } from '../session.ts';
import {
  committingOffset,
  inTransactions1,
  TransactionalProducer,
  versionsInTransactions,
  writing,
} from '../transactional-producer.ts';

const READ_COMMITTED = 1;

export const verification: Script = async (session) => {
  await session.createTopic('verified', [[1], [1], [2], [2]]);
  const producer = await TransactionalProducer.start(session, 'verified');
  const { identity } = producer;
  const write = (label: string, sequence: number, partition = 0, options = {}) =>
    session.ask(label, ProduceApi, writing(identity, 'verified', sequence, partition), {
      ...inTransactions1(ProduceApi),
      ...options,
    });

  for (const version of versionsInTransactions(1, ProduceApi, 3))
    await write(`no transaction, v${version}`, 0, 0, { version });
  await producer.addPartitions({ verified: [0, 2] });
  await write('partition outside the transaction', 0, 1);
  await write('partition outside the transaction, at the other broker', 0, 3, { broker: 2 });
  await write('unknown partition', 0, 9);
  await write('first', 0);
  await write('first, at the other broker', 0, 2, { broker: 2 });
  await write('second', 1);
  await write('repeat in a transaction', 1);
  await write('gap', 5);
  const { producerId, producerEpoch } = identity;
  const plain = produceRequest('verified', batchOf(['a'], { producerId, producerEpoch, baseSequence: 2 }));
  await session.ask('not transactional, amid a transaction', ProduceApi, plain);
  await session.ask('transactional id without a transactional batch', ProduceApi, {
    ...produceRequest('verified', batchOf(['a'])),
    transactionalId: 'verified',
  });

  await producer.end(false);
  await write('late, after the marker', 2);
  await producer.addPartitions({ verified: [0] });
  await write('next transaction', 2);
  await producer.end(true);
  await write('repeat after the marker', 2);
};

export const isolation: Script = async (session) => {
  const topicId = await session.createTopic('isolated');
  const [first, second] = [
    await TransactionalProducer.start(session, 'isolated-first'),
    await TransactionalProducer.start(session, 'isolated-second'),
  ];
  const write = async (producer: TransactionalProducer, sequence: number) => {
    await producer.addPartitions({ isolated: [0] });
    const label = `${producer.identity.transactionalId}, sequence ${sequence}`;
    await session.ask(label, ProduceApi, writing(producer.identity, 'isolated', sequence));
  };
  const reading = (fetchOffset: number, isolationLevel = READ_COMMITTED) => ({
    isolationLevel,
    topics: [{ topic: 'isolated', topicId, partitions: [{ fetchOffset, partitionMaxBytes: 100_000 }] }],
  });
  const listing = (timestamp: number, isolationLevel = READ_COMMITTED) => ({
    replicaId: -1,
    isolationLevel,
    topics: [{ name: 'isolated', partitions: [{ timestamp }] }],
  });
  const producers = (name: string, ...partitionIndexes: number[]) => ({
    topics: [{ name, partitionIndexes }],
  });
  const look = async (label: string) => {
    await session.askInEachVersion(`${label}, committed`, FetchApi, reading(0));
    await session.ask(`${label}, uncommitted`, FetchApi, reading(0, 0));
    await session.askInEachVersion(`${label}, committed`, ListOffsetsApi, listing(-1));
    await session.ask(`${label}, uncommitted`, ListOffsetsApi, listing(-1, 0));
    await session.ask(`${label}, by time`, ListOffsetsApi, listing(NOW));
    await session.ask(label, DescribeProducersApi, producers('isolated', 0));
  };

  await look('empty');
  await session.produce('isolated', batchOf(['before'], { timestamp: NOW - 10 }));
  await write(first, 0);
  await write(second, 0);
  await session.produce('isolated', batchOf(['between'], { timestamp: NOW + 10 }));
  await look('two open');
  await session.ask('greatest timestamp, behind an open transaction', ListOffsetsApi, listing(-3));
  await session.ask('past the last stable offset', FetchApi, reading(3));
  await session.ask('waiting in vain', FetchApi, { ...reading(1), minBytes: 1, maxWaitMs: 20 });
  await first.end(false);
  await look('one aborted, one open');
  await second.end(true);
  await write(first, 1);
  await write(first, 2);
  await first.end(false);
  await write(first, 3);
  await first.end(true);
  await look('all ended');
  for (const offset of [2, 4, 5, 7, 9, 11]) await session.ask(`from ${offset}`, FetchApi, reading(offset));
  await session.ask('unknown isolation level', ListOffsetsApi, listing(-1, 7), {
    view: ({ topics }) => ({ isServed: !topics[0].partitions[0].errorCode }),
  });
  await session.ask('unknown isolation level', FetchApi, reading(0, 7), {
    view: ({ errorCode, responses }) => ({ isServed: !errorCode && !responses[0]?.partitions[0].errorCode }),
  });

  await session.ask('at a follower', DescribeProducersApi, producers('isolated', 0), {
    broker: 2,
    view: ({ topics }) => ({ errorCode: topics[0].partitions[0].errorCode }),
  });
  await session.createTopic('isolated-elsewhere', [[2]]);
  await session.ask('broker with no replica', DescribeProducersApi, producers('isolated-elsewhere', 0));
  await session.ask('unknown partition', DescribeProducersApi, producers('isolated', 9));
  await session.ask('unknown topic', DescribeProducersApi, producers('absent', 0));
  await session.ask('illegal name', DescribeProducersApi, producers('a b', 0));
  await session.ask('no topics', DescribeProducersApi, {});
};

export const markers: Script = async (session) => {
  await session.createTopic('marked');
  await session.createTopic('marked-elsewhere', [[2]]);
  await TransactionalProducer.start(session, 'marked', { label: 'predecessor' });
  const producer = await TransactionalProducer.start(session, 'marked');
  await producer.addPartitions({ marked: [0] });
  await session.ask('to be aborted', ProduceApi, writing(producer.identity, 'marked', 0));
  const on = (name: string, partition = 0) => ({ topics: [{ name, partitionIndexes: [partition] }] });
  const mark = (label: string, fields = {}, options = {}) => {
    const marker = { ...producer.identity, coordinatorEpoch: 5, ...on('marked'), ...fields };
    return session.ask(label, WriteTxnMarkersApi, { markers: [marker] }, options);
  };

  await mark('old producer epoch', { producerEpoch: 0 });
  await mark('old producer epoch, v1', { producerEpoch: 0 }, { version: 1 });
  await mark('in version 2, at the epoch that is open', { transactionVersion: 2 });
  await mark('to a follower', {}, { broker: 2 });
  await mark('broker with no replica', on('marked-elsewhere'));
  await mark('unknown partition', on('marked', 9));
  await mark('unknown topic', on('absent'));
  await mark('abort');
  await mark('repeat', {}, { version: 1 });
  await mark('in version 2, at the epoch that has ended', { transactionVersion: 2 });
  await mark('old coordinator epoch', { coordinatorEpoch: 4 });
  await session.ask('no markers', WriteTxnMarkersApi, {});
  await session.ask('aborted by a tool', FetchApi, {
    isolationLevel: READ_COMMITTED,
    topics: [{ topic: 'marked', partitions: [{ partitionMaxBytes: 100_000 }] }],
  });
};

export const transactionalOffsets: Script = async (session) => {
  await session.createTopic('consumed', [[1], [1]]);
  const producer = await TransactionalProducer.start(session, 'committer');
  const committing = (partition = {}, groupId = 'stable', name = 'consumed') =>
    committingOffset(producer.identity, groupId, name, partition);
  const commit = (label: string, request: object, options = {}) =>
    session.ask(label, TxnOffsetCommitApi, request, options);
  const fetching = (requireStable: boolean, topics: object[] | null) => ({
    requireStable,
    groupId: 'stable',
    topics,
    groups: [{ groupId: 'stable', topics }],
  });
  const both = [{ name: 'consumed', partitionIndexes: [0, 1] }];
  const look = async (label: string) => {
    await session.askInEachVersion(`${label}, stable`, OffsetFetchApi, fetching(true, both));
    await session.ask(`${label}, stable, all`, OffsetFetchApi, fetching(true, null));
    await session.ask(label, OffsetFetchApi, fetching(false, both));
  };
  const end = async (committed: boolean) => {
    await producer.end(committed);
    await session.until(OffsetFetchApi, fetching(true, both), ({ groups }) =>
      groups[0].topics[0].partitions.every(({ errorCode }) => errorCode === 0),
    );
  };

  for (const version of versionsInTransactions(1, TxnOffsetCommitApi))
    await commit(`no transaction, v${version}`, committing(), { version });
  await producer.addOffsets('stable');
  await session.askInEachVersion('valid', TxnOffsetCommitApi, committing({ committedLeaderEpoch: 0 }));
  await session.askInEachVersion('unknown topic', TxnOffsetCommitApi, committing({}, 'stable', 'absent'));
  await session.askInEachVersion('unknown partition', TxnOffsetCommitApi, committing({ partitionIndex: 9 }));
  await commit('empty group id', committing({}, ''));
  await commit('too much metadata', committing({ committedMetadata: 'x'.repeat(5000) }));
  await commit('no topics', { ...committing(), topics: [] });
  await commit('not the coordinator', committing(), { broker: 3 - session.coordinatorId });
  await session.askInEachVersion('generation of an unknown group', TxnOffsetCommitApi, {
    ...committing({}, 'nobody'),
    generationIdOrMemberEpoch: 3,
  });
  await look('pending');
  await end(true);
  await look('committed');

  await producer.addOffsets('stable');
  await commit('to be aborted', committing({ committedOffset: 7 }));
  await look('pending over a commit');
  await end(false);
  await look('aborted');

  await producer.addOffsets('stable');
  await commit('to be overtaken', committing({ committedOffset: 8 }));
  await session.ask('amid a transaction', OffsetCommitApi, committing({ committedOffset: 9 }));
  await end(true);
  await look('the later write wins');

  await producer.addOffsets('stable');
  await commit('to be deleted', committing({ committedOffset: 10 }));
  await session.ask('with pending offsets', DeleteGroupsApi, { groupsNames: ['stable'] });
  await end(true);
  await look('deleted while pending');
};

export const transactionalOffsetsOfMembers: Script = async (session) => {
  await session.createTopic('shared');
  const producer = await TransactionalProducer.start(session, 'member');
  const group = { groupId: 'members', groupInstanceId: 'static' };
  const { memberId, generationId } = await session.send(JoinGroupApi, {
    ...group,
    sessionTimeoutMs: 60_000,
    rebalanceTimeoutMs: 60_000,
    protocolType: 'other',
    protocols: [{ name: 'any', metadata: Buffer.alloc(0) }],
  });
  await producer.addOffsets('members');
  const commit = (label: string, fields = {}, options = {}) =>
    session.ask(
      label,
      TxnOffsetCommitApi,
      {
        ...committingOffset(producer.identity, 'members', 'shared'),
        memberId,
        generationIdOrMemberEpoch: generationId,
        ...fields,
      },
      options,
    );

  await commit('before the assignment');
  await session.send(SyncGroupApi, { ...group, memberId, generationId }, { version: 3 });
  await commit('member');
  await commit('static member', group);
  await commit('replaced static member', { ...group, memberId: 'stranger' });
  await commit('unknown instance', { groupInstanceId: 'stranger' });
  await commit('unknown member', { memberId: 'stranger' });
  await commit('wrong generation', { generationIdOrMemberEpoch: generationId + 1 });
  await commit('wrong generation, v6', { generationIdOrMemberEpoch: generationId + 1 }, { version: 6 });
  await commit('member without a generation', { generationIdOrMemberEpoch: -1 });
  await commit('generation without a member', { memberId: '' });
  await commit('neither', { memberId: '', generationIdOrMemberEpoch: -1 });
  await commit('before members were named', {}, { version: 2 });
  await producer.end(true);
};
