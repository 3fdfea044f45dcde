import {
  buildBatch,
  DeleteRecordsApi,
  FetchApi,
  ListOffsetsApi,
  OffsetForLeaderEpochApi,
} from '@odradek/protocol';
import { batchOf, NOW, type Script, type Session, UNKNOWN_TOPIC_ID } from '../session.ts';

/** Partition 0 gets six records in three batches, and partition 1 stays empty. Broker 2 alone holds a second topic. */
async function fill(session: Session, topic: string) {
  const topicId = await session.createTopic(topic, [
    [1, 2],
    [1, 2],
  ]);
  await session.createTopic(`${topic}-elsewhere`, [[2]]);
  const empty = Buffer.alloc(0);
  const headers = [
    { key: 'null', value: null },
    { key: 'empty', value: empty },
  ];
  await session.produce(
    topic,
    buildBatch(
      [
        { key: null, value: empty, headers },
        { key: empty, value: null },
      ],
      { timestamp: NOW },
    ),
  );
  await session.produce(
    topic,
    buildBatch(
      [20, 50, 30].map((ms) => ({ timestamp: NOW + ms })),
      { compression: 'gzip' },
    ),
  );
  await session.produce(topic, batchOf(['last'], { timestamp: NOW + 40 }));
  return topicId;
}

const fetchRequest = (topic: string, ...partitions: object[]) => ({
  topics: [
    {
      topic,
      partitions: partitions.map((fields) => ({ partition: 0, partitionMaxBytes: 100_000, ...fields })),
    },
  ],
});

const withId = (topicId: string, { topics }) => ({ topics: [{ ...topics[0], topicId }] });

const offsetsRequest = (name: string, timestamp: number, fields = {}) => ({
  replicaId: -1,
  topics: [{ name, partitions: [{ partitionIndex: 0, timestamp, ...fields }] }],
});

export const fetch: Script = async (session) => {
  const topicId = await fill(session, 'read');
  const read = (label: string, partition: object, request = {}, options = {}) =>
    session.ask(label, FetchApi, { ...fetchRequest('read', partition), ...request }, options);

  await session.askInEachVersion(
    'from the start',
    FetchApi,
    withId(topicId, fetchRequest('read', {}, { partition: 1 })),
  );
  await read('inside a batch', { fetchOffset: 3 });
  await read('at the end', { fetchOffset: 6 }, { minBytes: 1, maxWaitMs: 20 });
  await read('past the end', { fetchOffset: 7 });
  await read('negative offset', { fetchOffset: -1 });
  await read('partition limit below a batch', { partitionMaxBytes: 1 });
  await read('response limit below a batch', {}, { maxBytes: 1 });
  await read('minimum never reached', {}, { minBytes: 1_000_000, maxWaitMs: 20 });
  await read('read committed', {}, { isolationLevel: 1 });
  await read('current epoch', { currentLeaderEpoch: 0 });
  await read('epoch from the future', { currentLeaderEpoch: 5 });
  await read('last fetched epoch agrees', { fetchOffset: 5, lastFetchedEpoch: 0 });
  await read('last fetched epoch diverges', { fetchOffset: 9, lastFetchedEpoch: 0 });
  await read('unknown partition', { partition: 9 });
  await session.ask('broker with no replica', FetchApi, fetchRequest('read-elsewhere', {}));
  await read('from a follower, v10', {}, {}, { broker: 2, version: 10 });
  await session.until(
    FetchApi,
    fetchRequest('read', {}),
    ({ responses: [{ partitions }] }) => partitions[0].errorCode !== 0 || partitions[0].highWatermark === 6,
    { broker: 2 },
  );
  await read('from a follower', {}, {}, { broker: 2 });
  await session.until(
    FetchApi,
    { ...fetchRequest('read', {}), rackId: 'near' },
    ({ responses: [{ partitions }] }) => partitions[0].highWatermark === 6,
    { broker: 2 },
  );
  for (const [label, partition, request] of [
    ['from the start', {}],
    ['read committed', {}, { isolationLevel: 1 }],
    ['at the end', { fetchOffset: 6 }, { minBytes: 1, maxWaitMs: 20 }],
    ['past the end', { fetchOffset: 7 }],
    ['epoch from the future', { currentLeaderEpoch: 5 }],
  ] as const) {
    await read(`a follower with a rack, ${label}`, partition, { ...request, rackId: 'near' }, { broker: 2 });
  }
  await read('a rack without a selector', {}, { rackId: 'near' });
  await session.askInEachVersion('the leader is elsewhere', FetchApi, fetchRequest('read-elsewhere', {}));
  await session.createTopic('hinted-away', [[2], [2]]);
  for (const version of [16, 17, 18])
    await session.ask(`two hints, v${version}`, FetchApi, fetchRequest('hinted-away', {}, { partition: 1 }), {
      version,
    });
  await session.ask('unknown topic', FetchApi, fetchRequest('absent', {}));
  await session.ask('no topics', FetchApi, {});

  await session.produce('read', batchOf(['a'], { compression: 'zstd' }), 1);
  await read('zstd, v9', { partition: 1 }, {}, { version: 9 });
  await read(
    'only the first partition may exceed the limit',
    {},
    { ...fetchRequest('read', {}, { partition: 1 }), maxBytes: 1 },
  );
};

export const fetchSessions: Script = async (session) => {
  await fill(session, 'followed');
  const { sessionId } = await session.ask('open', FetchApi, {
    ...fetchRequest('followed', { fetchOffset: 6 }),
    sessionEpoch: 0,
  });
  const next = (label: string, sessionEpoch: number, request = {}) =>
    session.ask(label, FetchApi, { sessionId, sessionEpoch, ...request });

  await next('nothing new', 1);
  await session.produce('followed', batchOf(['new']));
  await next('a new record', 2);
  await next(
    'moving on, and a second partition',
    3,
    fetchRequest('followed', { fetchOffset: 7 }, { partition: 1 }),
  );
  await next('repeated epoch', 3);
  await session.produce('followed', batchOf(['unseen']));
  await next('forgetting a partition', 4, { forgottenTopicsData: [{ topic: 'followed', partitions: [0] }] });
  await next('adding an unknown partition', 5, fetchRequest('followed', { partition: 9 }));
  await next('an error is repeated', 6);
  await next('close', -1);
  await next('after closing', 7);
};

export const fetchByTopicId: Script = async (session) => {
  const topicId = await fill(session, 'identified');
  const read = (label: string, request: object) => session.ask(label, FetchApi, request, { version: 13 });
  const atEnd = fetchRequest('identified', { fetchOffset: 6 });

  await read('unknown id', withId(UNKNOWN_TOPIC_ID, atEnd));
  await read('unknown partition', withId(topicId, fetchRequest('identified', { partition: 9 })));
  const { sessionId } = await read('open', { ...withId(topicId, atEnd), sessionEpoch: 0 });
  await session.produce('identified', batchOf(['new']));
  await read('a new record', { sessionId, sessionEpoch: 1 });
  await read('forgetting a partition', {
    sessionId,
    sessionEpoch: 2,
    forgottenTopicsData: [{ topicId, partitions: [0] }],
  });
  await session.ask('by name in a session by id', FetchApi, { sessionId, sessionEpoch: 3 });
};

export const offsets: Script = async (session) => {
  await fill(session, 'searched');
  const list = (label: string, timestamp: number, fields = {}, options = {}) =>
    session.ask(label, ListOffsetsApi, offsetsRequest('searched', timestamp, fields), options);

  await session.askInEachVersion('latest', ListOffsetsApi, offsetsRequest('searched', -1));
  const times = {
    earliest: -2,
    'greatest timestamp': -3,
    'earliest local': -4,
    'latest tiered': -5,
    'earliest pending upload': -6,
    'before all': 0,
    exact: NOW + 20,
    'inside a compressed batch': NOW + 25,
    'after all': NOW + 51,
  };
  for (const [label, timestamp] of Object.entries(times)) {
    await list(label, timestamp);
    await list(`${label}, empty partition`, timestamp, { partitionIndex: 1 });
  }
  await list('latest, empty partition', -1, { partitionIndex: 1 });
  for (const timestamp of [-3, -4, -5, -6])
    await session.askInEachVersion(
      `question ${timestamp}`,
      ListOffsetsApi,
      offsetsRequest('searched', timestamp),
    );
  await session.ask('no time to wait', ListOffsetsApi, { ...offsetsRequest('searched', NOW), timeoutMs: -1 });
  await list('unknown question', -99);
  await list('epoch from the future', -1, { currentLeaderEpoch: 5 });
  await list('unknown partition', -1, { partitionIndex: 9 });
  await session.ask('broker with no replica', ListOffsetsApi, offsetsRequest('searched-elsewhere', -1));
  await list('from a follower', -1, {}, { broker: 2 });
  await session.ask('read committed', ListOffsetsApi, {
    ...offsetsRequest('searched', -1),
    isolationLevel: 1,
  });
  await session.ask('unknown topic', ListOffsetsApi, offsetsRequest('absent', -1));
  const twice = [{ name: 'searched', partitions: [{ timestamp: -1 }, { timestamp: -2 }] }];
  await session.ask('a partition twice', ListOffsetsApi, { replicaId: -1, topics: twice });

  const epochRequest = (fields: object, topic = 'searched') => ({
    replicaId: -1,
    topics: [{ topic, partitions: [fields] }],
  });
  await session.askInEachVersion('current epoch', OffsetForLeaderEpochApi, epochRequest({}));
  const questions = {
    'empty partition': { partition: 1 },
    'unknown epoch': { leaderEpoch: 5 },
    'no epoch': { leaderEpoch: -1 },
    'current epoch from the future': { currentLeaderEpoch: 5 },
    'unknown partition': { partition: 9 },
  };
  for (const [label, fields] of Object.entries(questions))
    await session.ask(label, OffsetForLeaderEpochApi, epochRequest(fields));
  await session.ask(
    'broker with no replica',
    OffsetForLeaderEpochApi,
    epochRequest({}, 'searched-elsewhere'),
  );
  await session.ask('from a follower', OffsetForLeaderEpochApi, epochRequest({}), { broker: 2 });
  await session.ask('unknown topic', OffsetForLeaderEpochApi, epochRequest({}, 'absent'));
};

export const deleteRecords: Script = async (session) => {
  await fill(session, 'trimmed');
  await session.createTopic('compacted', [[1]], { 'cleanup.policy': 'compact' });
  const request = (offset: number, partitionIndex = 0, name = 'trimmed') => ({
    topics: [{ name, partitions: [{ partitionIndex, offset }] }],
    timeoutMs: 30_000,
  });

  await session.askInEachVersion('inside a batch', DeleteRecordsApi, request(3));
  await session.ask('below the new start', FetchApi, fetchRequest('trimmed', { fetchOffset: 2 }));
  await session.ask('at the new start', FetchApi, fetchRequest('trimmed', { fetchOffset: 3 }));
  await session.ask('new start', ListOffsetsApi, offsetsRequest('trimmed', -2));
  await session.ask('time of a deleted record', ListOffsetsApi, offsetsRequest('trimmed', NOW));
  await session.ask('already deleted', DeleteRecordsApi, request(1));
  await session.ask('past the end', DeleteRecordsApi, request(7));
  await session.ask('negative offset', DeleteRecordsApi, request(-5));
  await session.ask('to a follower', DeleteRecordsApi, request(4), { broker: 2 });
  await session.ask('unknown partition', DeleteRecordsApi, request(0, 9));
  await session.ask('unknown topic', DeleteRecordsApi, request(0, 0, 'absent'));
  await session.ask('compacted topic', DeleteRecordsApi, request(0, 0, 'compacted'));
  await session.ask('internal topic', DeleteRecordsApi, request(0, 0, '__consumer_offsets'), {
    broker: session.coordinatorId,
  });
  await session.ask('everything', DeleteRecordsApi, request(-1));
};
