import {
  AddOffsetsToTxnApi,
  AddPartitionsToTxnApi,
  DescribeTransactionsApi,
  EndTxnApi,
  FindCoordinatorApi,
  InitProducerIdApi,
  ListTransactionsApi,
  ProduceApi,
  TxnOffsetCommitApi,
} from '@odradek/protocol';
import { batchOf, produceRequest, type Script, type Session, versionsOf } from '../session.ts';
import {
  addingPartitions,
  committingOffset,
  type Identity,
  TRANSACTION_TIMEOUT_MS,
  TransactionalProducer,
  versionsInTransactions,
  writing,
} from '../transactional-producer.ts';

const MAX_TIMEOUT_MS = 900_000;
const otherBroker = (session: Session) => ({ broker: 3 - session.transactionCoordinatorId });
const initializing = (transactionalId: string, fields = {}) => ({
  transactionalId,
  transactionTimeoutMs: TRANSACTION_TIMEOUT_MS,
  ...fields,
});

/** Every request of a transaction, in every version, from a producer that should be refused. */
async function tryEverything(session: Session, label: string, identity: Identity, topic: string) {
  await session.askInEachVersion(label, AddPartitionsToTxnApi, addingPartitions(identity, { [topic]: [0] }));
  await session.askInEachVersion(label, AddOffsetsToTxnApi, { ...identity, groupId: topic });
  await session.askInEachVersion(label, TxnOffsetCommitApi, committingOffset(identity, topic, topic));
  for (const version of versionsOf(ProduceApi, 3))
    await session.ask(`${label}, v${version}`, ProduceApi, writing(identity, topic, 0), { version });
  await session.askInEachVersion(`${label}, commit`, EndTxnApi, { ...identity, committed: true });
  await session.askInEachVersion(`${label}, abort`, EndTxnApi, { ...identity, committed: false });
}

export const transactionalIds: Script = async (session) => {
  const view = ({ errorCode, nodeId, coordinators }) => ({
    errorCode: coordinators[0]?.errorCode ?? errorCode,
    isCoordinator: (coordinators[0]?.nodeId ?? nodeId) === session.transactionCoordinatorId,
  });
  for (const version of versionsOf(FindCoordinatorApi, 1)) {
    const request = { keyType: 1, key: 'found', coordinatorKeys: ['found'] };
    await session.ask(`of a transaction, v${version}`, FindCoordinatorApi, request, { version, view });
  }

  const init = (label: string, request: object, options = {}) =>
    session.askInEachVersion(label, InitProducerIdApi, request, options);
  const { identity } = await TransactionalProducer.start(session, 'renewed');
  await init('a new epoch', initializing('renewed'));
  await init('longest timeout', initializing('patient', { transactionTimeoutMs: MAX_TIMEOUT_MS }));
  for (const transactionTimeoutMs of [MAX_TIMEOUT_MS + 1, 0, -1]) {
    await init(`timeout of ${transactionTimeoutMs}`, initializing('renewed', { transactionTimeoutMs }));
  }
  await init(
    'new id with too long a timeout',
    initializing('refused', { transactionTimeoutMs: 2 ** 31 - 1 }),
  );
  await init('not the coordinator', initializing('renewed'), otherBroker(session));
  await session.ask('refusals change nothing', DescribeTransactionsApi, {
    transactionalIds: ['renewed', 'refused'],
  });

  for (const version of versionsOf(InitProducerIdApi, 3)) {
    const id = `recovering-v${version}`;
    const { identity: own } = await TransactionalProducer.start(session, id);
    const recover = (label: string, fields: object) =>
      session.ask(`${label}, v${version}`, InitProducerIdApi, initializing(id, { ...own, ...fields }), {
        version,
      });
    await recover('from its own epoch', {});
    await recover('the same again', {});
    await recover('from the next epoch', { producerEpoch: 1 });
    await recover('from a stale epoch', {});
    await recover('from a future epoch', { producerEpoch: 9 });
    await recover("with another's producer id", { producerId: identity.producerId, producerEpoch: 2 });
    await recover('with an epoch alone', { producerId: -1 });
    await recover('of an id that has expired', { transactionalId: `forgotten-v${version}` });
  }

  const write = produceRequest('__transaction_state', batchOf(['a']));
  await session.ask('transaction log', ProduceApi, write, { broker: session.transactionCoordinatorId });
};

export const transactionStates: Script = async (session) => {
  await session.createTopic('enlisted', [[1], [2]]);
  const producer = await TransactionalProducer.start(session, 'stateful');
  const { identity } = producer;
  const add = (label: string, topics: Record<string, number[]>, options = {}) =>
    session.askInEachVersion(label, AddPartitionsToTxnApi, addingPartitions(identity, topics), options);
  const end = (label: string, committed: boolean, options = {}) =>
    session.askInEachVersion(label, EndTxnApi, { ...identity, committed }, options);

  await end('commit before a beginning', true);
  for (const version of versionsInTransactions(1, EndTxnApi))
    await session.ask(`abort before a beginning, v${version}`, EndTxnApi, identity, { version });
  await add('unknown topic among others', { enlisted: [0], absent: [0] });
  await add('unknown partition', { enlisted: [0, 9, -1] });
  await add('not the coordinator', { enlisted: [0] }, otherBroker(session));
  await session.ask(
    'internal topic',
    AddPartitionsToTxnApi,
    addingPartitions(identity, { enlisted: [0], __consumer_offsets: [0] }),
  );
  await producer.describe('empty');

  await add('valid', { enlisted: [0] });
  await add('one more, and one twice', { enlisted: [0, 1, 1] });
  await add('nothing', {});
  const offsets = { ...identity, groupId: 'stateful' };
  await session.askInEachVersion('valid', AddOffsetsToTxnApi, offsets);
  await session.askInEachVersion('not the coordinator', AddOffsetsToTxnApi, offsets, otherBroker(session));
  await session.ask('empty group id', AddOffsetsToTxnApi, { ...offsets, groupId: '' });
  await end('not the coordinator', true, otherBroker(session));
  await producer.describe('ongoing');

  for (const version of versionsInTransactions(1, EndTxnApi)) {
    for (const committed of [true, false]) {
      const label = `${committed ? 'commit' : 'abort'}, v${version}`;
      const request = { ...identity, committed };
      await producer.addPartitions({ enlisted: [0, 1] });
      await session.ask(label, EndTxnApi, request, { version });
      await producer.untilComplete();
      await session.ask(`repeated ${label}`, EndTxnApi, request, { version });
      await session.ask(`reversed ${label}`, EndTxnApi, { ...request, committed: !committed }, { version });
      await producer.describe(`after ${label}`);
    }
  }
};

export const fencing: Script = async (session) => {
  await session.createTopic('contested');
  const zombie = await TransactionalProducer.start(session, 'contested');
  await zombie.addPartitions({ contested: [0] });
  await zombie.addOffsets('contested');
  await session.ask('before it is fenced', ProduceApi, writing(zombie.identity, 'contested', 0));
  const successor = await TransactionalProducer.start(session, 'contested', { label: 'successor' });
  await successor.addPartitions({ contested: [0] });
  await successor.addOffsets('contested');

  const { identity } = successor;
  const impostors = {
    fenced: zombie.identity,
    'epoch from the future': { ...identity, producerEpoch: 9 },
    'wrong producer id': { ...identity, producerId: identity.producerId + 900 },
    'unknown transactional id': { ...identity, transactionalId: 'unheard-of' },
    'empty transactional id': { ...identity, transactionalId: '' },
  };
  for (const [label, impostor] of Object.entries(impostors))
    await tryEverything(session, label, impostor, 'contested');
  await successor.describe('untouched by impostors');
  await session.ask('no impostor has written', ProduceApi, writing(identity, 'contested', 0));
  await successor.end(true);

  const comeback = initializing('contested', zombie.identity);
  for (const version of versionsOf(InitProducerIdApi, 3))
    await session.ask(`fenced, v${version}`, InitProducerIdApi, comeback, { version });
  await successor.addPartitions({ contested: [0] });
  await session.ask("fenced, amid its successor's transaction", InitProducerIdApi, comeback);

  const interrupted = await TransactionalProducer.start(session, 'interrupted');
  await interrupted.addPartitions({ contested: [0] });
  await session.ask('while a transaction is open', InitProducerIdApi, initializing('interrupted'));
};

export const transactionTimeout: Script = async (session) => {
  await session.createTopic('abandoned');
  const producer = await TransactionalProducer.start(session, 'slow', { transactionTimeoutMs: 2000 });
  await producer.addPartitions({ abandoned: [0] });
  await producer.untilComplete();
  await producer.describe('timed out');
  await tryEverything(session, 'timed out', producer.identity, 'abandoned');
  await session.ask('after a timeout', InitProducerIdApi, initializing('slow', producer.identity));
  await producer.describe('renewed after a timeout');
};

export const transactionLists: Script = async (session) => {
  await session.createTopic('surveyed');
  const start = (name: string) => TransactionalProducer.start(session, `listed-${name}`);
  const [idle, open, done] = [await start('idle'), await start('open'), await start('done')];
  for (const producer of [open, done]) await producer.addPartitions({ surveyed: [0] });
  await done.end(true);

  const view = ({ transactionStates: states, unknownStateFilters, errorCode }) => ({
    errorCode,
    unknownStateFilters: unknownStateFilters.toSorted(),
    states: states.filter(({ transactionalId }) => transactionalId.startsWith('listed-')),
  });
  const list = (label: string, request: object, options = {}) =>
    session.askInEachVersion(label, ListTransactionsApi, request, { view, ...options });
  await list('all', {});
  await list('by state', { stateFilters: ['Ongoing', 'Empty'] });
  await list('by a known and an unknown state', { stateFilters: ['Ongoing', 'ongoing'] });
  await list('by an unknown state', { stateFilters: ['Asleep'] });
  await list('by rare states', { stateFilters: ['Dead', 'PrepareEpochFence', 'PrepareAbort'] });
  await list('by producer', { producerIdFilters: [idle.identity.producerId, 999_999] });
  await list('by state and producer', {
    stateFilters: ['Ongoing'],
    producerIdFilters: [idle.identity.producerId],
  });
  for (const transactionalIdPattern of [
    '.*listed-(idle|open)',
    'listed',
    '',
    '.*(?i)DONE',
    '(',
    '.*(?=open)open',
  ])
    await list(`by the pattern "${transactionalIdPattern}"`, { transactionalIdPattern });
  await list('older than an hour', { durationFilter: 3_600_000 });
  await list('not the coordinator', {}, otherBroker(session));

  const describe = (label: string, ids: string[], options = {}) =>
    session.ask(label, DescribeTransactionsApi, { transactionalIds: ids }, options);
  await describe('several', ['listed-idle', 'listed-open', 'listed-done', 'unheard-of']);
  await describe('none', []);
  await describe('empty id', ['']);
  await describe('an id twice', ['listed-idle', 'listed-idle']);
  await describe('not the coordinator', ['listed-open'], otherBroker(session));
  await open.end(false);
};
