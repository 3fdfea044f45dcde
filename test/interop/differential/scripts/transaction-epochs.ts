// Version 2 of transactions (KIP-890).
import {
  AddPartitionsToTxnApi,
  DescribeProducersApi,
  EndTxnApi,
  FetchApi,
  InitProducerIdApi,
  IsolationLevel,
  OffsetFetchApi,
  ProduceApi,
  TxnOffsetCommitApi,
} from '@odradek/protocol';
import { batchOf, produceRequest, type Script } from '../session.ts';
import {
  addingPartitions,
  committingOffset,
  type Identity,
  TRANSACTION_TIMEOUT_MS,
  TransactionalProducer,
  versionsInTransactions,
  writing,
} from '../transactional-producer.ts';

export const epochs: Script = async (session) => {
  await session.createTopic('epochs');
  const producer = await TransactionalProducer.start(session, 'epochs');
  const write = (label: string, identity: Identity, sequence = 0) =>
    session.ask(label, ProduceApi, writing(identity, 'epochs', sequence));
  const end = (label: string, identity: Identity, committed: boolean, options = {}) =>
    session.ask(label, EndTxnApi, { ...identity, committed }, options);

  await end('commit before a beginning', producer.identity, true);
  await producer.endEpoch('abort before a beginning', false);
  await producer.describe('after an abort of nothing');
  for (const committed of [true, false]) {
    const label = committed ? 'commit' : 'abort';
    await write(`not from sequence 0, to ${label}`, producer.identity, 1);
    await write(`to ${label}`, producer.identity);
    const ended = await producer.endEpoch(label, committed);
    await end(`repeated ${label}`, ended, committed);
    await end(`repeated ${label}, in version 1`, ended, committed, { version: 4 });
    await end(`reversed ${label}`, ended, !committed);
    await end(
      `two epochs before the ${label}`,
      { ...ended, producerEpoch: ended.producerEpoch - 1 },
      committed,
    );
    await end(`commit of nothing, after the ${label}`, producer.identity, true);
    await write(`after its ${label}`, ended, 1);
    await producer.describe(`after the ${label}`);

    await write(`in the transaction after the ${label}`, producer.identity);
    await end(`late ${label}`, ended, committed);
    await write(`late, after the ${label}`, ended, 1);
    await session.ask(
      `late, after the ${label}`,
      TxnOffsetCommitApi,
      committingOffset(ended, 'epochs', 'epochs'),
    );
    await producer.endEpoch(`${label} again`, committed);
    await producer.endEpoch(`abort of nothing, after the ${label}`, false);
  }

  const unanswered = await producer.endEpoch('whose answer is lost', false);
  const recovering = { ...unanswered, transactionTimeoutMs: TRANSACTION_TIMEOUT_MS };
  await session.ask('from the epoch before', InitProducerIdApi, recovering);
  await producer.describe('recovered');
  await end('repeated after a recovery', unanswered, false);
  await session.ask('with its epochs', DescribeProducersApi, {
    topics: [{ name: 'epochs', partitionIndexes: [0] }],
  });
  await session.ask('with its markers', FetchApi, {
    isolationLevel: IsolationLevel.READ_COMMITTED,
    topics: [{ topic: 'epochs', partitions: [{ partitionMaxBytes: 100_000 }] }],
  });
};

export const writesThatAdd: Script = async (session) => {
  await session.createTopic('implied', [[1], [2]]);
  await session.produce('implied', batchOf(['before']));
  for (const version of versionsInTransactions(2, ProduceApi)) {
    const producer = await TransactionalProducer.start(session, `implied-v${version}`);
    const write = (label: string, sequence: number, partition: number, broker = 1, topic = 'implied') =>
      session.ask(
        `${label}, v${version}`,
        ProduceApi,
        writing(producer.identity, topic, sequence, partition),
        { version, broker },
      );
    await write('unknown topic', 0, 0, 1, 'absent');
    await write('unknown partition', 0, 9);
    await write('not the leader', 0, 1);
    await producer.describe(`not begun by refusals, v${version}`);
    await write('a stranger, not from sequence 0', 3, 0);
    await write('first', 0, 0);
    await write('second', 1, 0);
    await write('at the other broker', 0, 1, 2);
    await producer.describe(`begun by writes, v${version}`);
    await producer.endEpoch(`after writes, v${version}`, true);
  }

  for (const version of versionsInTransactions(2, TxnOffsetCommitApi)) {
    const groupId = `implied-group-v${version}`;
    const producer = await TransactionalProducer.start(session, groupId);
    const commit = (label: string, topic: string) =>
      session.ask(
        `${label}, v${version}`,
        TxnOffsetCommitApi,
        committingOffset(producer.identity, groupId, topic),
        { version },
      );
    await commit('unknown topic', 'absent');
    await producer.describe(`not begun by a refused offset, v${version}`);
    await commit('first', 'implied');
    await producer.describe(`begun by an offset, v${version}`);
    await producer.endEpoch(`after an offset, v${version}`, true);
    await session.ask(`committed, v${version}`, OffsetFetchApi, { groups: [{ groupId, topics: null }] });
  }
};

export const questionsOfLeaders: Script = async (session) => {
  await session.createTopic('vouched', [[1], [1]]);
  for (const version of versionsInTransactions(2, AddPartitionsToTxnApi)) {
    const first = await TransactionalProducer.start(session, `vouched-v${version}`);
    const second = await TransactionalProducer.start(session, `vouched-too-v${version}`);
    const ask = (label: string, ...requests: ReturnType<typeof addingPartitions>[]) =>
      session.ask(
        `${label}, v${version}`,
        AddPartitionsToTxnApi,
        { transactions: requests.flatMap(({ transactions }) => transactions) },
        { version },
      );
    const both = { vouched: [0, 1] };
    await ask('verify before a beginning', addingPartitions(first.identity, both, true));
    await ask(
      'one good and one bad',
      addingPartitions(first.identity, { vouched: [1] }),
      addingPartitions(second.identity, { vouched: [0, 9] }),
    );
    await ask(
      'verify two',
      addingPartitions(first.identity, both, true),
      addingPartitions({ ...second.identity, producerEpoch: 7 }, both, true),
    );
    await ask('verify an unknown topic', addingPartitions(first.identity, { ...both, absent: [0] }, true));
    await ask('the offsets topic', addingPartitions(first.identity, { __consumer_offsets: [0] }));
    await first.describe(`added by a leader, v${version}`);
    await second.describe(`only verified, v${version}`);
    await first.endEpoch(`added by a leader, v${version}`, false);
  }
};

export const producersRouting: Script = async (session) => {
  await session.createTopic('routed', [[2], [1]]);
  await session.createTopic('led-elsewhere', [[2, 1]]);
  for (const version of [9, 10, 11, 12, 13]) {
    const write = (label: string, topic: string, partition: number) =>
      session.ask(`${label}, v${version}`, ProduceApi, produceRequest(topic, batchOf(['a']), partition), {
        version,
      });
    await write('to a follower', 'led-elsewhere', 0);
    await write('to a broker with no replica', 'routed', 0);
    await write('to the leader', 'routed', 1);
    await write('to an unknown partition', 'routed', 3);
    await write('to an unknown topic', 'absent', 0);
  }
};
