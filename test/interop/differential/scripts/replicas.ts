import {
  AlterPartitionReassignmentsApi,
  AlterReplicaLogDirsApi,
  DescribeLogDirsApi,
  ElectLeadersApi,
  FetchApi,
  ListPartitionReassignmentsApi,
  OffsetForLeaderEpochApi,
} from '@odradek/protocol';
import { batchOf, type Script } from '../session.ts';

const moving = (name: string, replicas: number[] | null, partitionIndex = 0) => ({
  topics: [{ name, partitions: [{ partitionIndex, replicas }] }],
});

export const reassignments: Script = async (session) => {
  await session.createTopic('moved', [[1]]);
  const requests = {
    'unknown topic': moving('absent', [1]),
    'unknown partition': moving('moved', [1], 9),
    'no replicas': moving('moved', []),
    'a replica twice': moving('moved', [2, 2]),
    'negative broker id': moving('moved', [-1]),
    'unknown broker': moving('moved', [9]),
    'nothing to cancel': moving('moved', null),
    'no topics': { topics: [] },
    'forbidden to grow': { ...moving('moved', [1, 2]), allowReplicationFactorChange: false },
    'forbidden to grow onto an unknown broker': {
      ...moving('moved', [1, 9]),
      allowReplicationFactorChange: false,
    },
    valid: { ...moving('moved', [2]), allowReplicationFactorChange: false },
  };
  await session.askInEachVersion('no change', AlterPartitionReassignmentsApi, moving('moved', [1]));
  for (const [label, request] of Object.entries(requests))
    await session.ask(label, AlterPartitionReassignmentsApi, request);
  await session.untilTopic(
    'moved',
    ({ partitions: [{ replicaNodes, leaderId }] }) => replicaNodes.length === 1 && leaderId === 2,
  );

  await session.until(ListPartitionReassignmentsApi, {}, ({ topics }) => topics.length === 0);
  await session.ask('all', ListPartitionReassignmentsApi, {});
  const topics = ['moved', 'absent'].map((name) => ({ name, partitionIndexes: [0, 9] }));
  await session.ask('settled and unknown partitions', ListPartitionReassignmentsApi, { topics });
};

export const elections: Script = async (session) => {
  await session.createTopic('elected');
  await session.produce('elected', batchOf(['a', 'b']));
  const electing = (topic: string, partition = 0, electionType = 0) => ({
    electionType,
    topicPartitions: [{ topic, partitions: [partition] }],
  });

  await session.askInEachVersion('not needed', ElectLeadersApi, electing('elected'));
  await session.ask('unclean, not needed', ElectLeadersApi, electing('elected', 0, 1));
  await session.ask('unknown partition', ElectLeadersApi, electing('elected', 9));
  await session.ask('unknown topic', ElectLeadersApi, electing('absent'));
  await session.ask('unknown type', ElectLeadersApi, electing('elected', 0, 9));
  const view = ({ errorCode, replicaElectionResults }) => ({
    errorCode,
    results: replicaElectionResults.flatMap(({ partitionResult }) => partitionResult),
  });
  await session.ask('all, none needed', ElectLeadersApi, { topicPartitions: null }, { view });

  await session.send(AlterPartitionReassignmentsApi, moving('elected', [2, 1]));
  await session.untilTopic('elected', ({ partitions }) => partitions[0].replicaNodes[0] === 2);
  await session.ask('preferred', ElectLeadersApi, electing('elected'));
  await session.untilLeading('elected', 0, 2);
  await session.produce('elected', batchOf(['c']), 0, 2);

  const inFirstEpoch = (fields: object) => ({
    replicaId: -1,
    topics: [{ topic: 'elected', partitions: [{ partition: 0, ...fields }] }],
  });
  await session.ask('an epoch that has ended', OffsetForLeaderEpochApi, inFirstEpoch({ leaderEpoch: 0 }), {
    broker: 2,
  });
  await session.ask('stale current epoch', OffsetForLeaderEpochApi, inFirstEpoch({ currentLeaderEpoch: 0 }), {
    broker: 2,
  });
  await session.ask('stale epoch', FetchApi, inFirstEpoch({ currentLeaderEpoch: 0 }), { broker: 2 });
  await session.ask(
    'beyond the end of an epoch',
    FetchApi,
    inFirstEpoch({ fetchOffset: 3, lastFetchedEpoch: 0 }),
    { broker: 2 },
  );
};

export const logDirectories: Script = async (session) => {
  await session.createTopic('stored', [[1], [2]]);
  await session.produce('stored', batchOf(['a', 'b']));
  const [, target] = session.brokers[0].logDirectories;
  const placing = (path: string, partition = 0, name = 'stored') => ({
    dirs: [{ path, topics: [{ name, partitions: [partition] }] }],
  });
  const stored = { topics: [{ topic: 'stored', partitions: [0, 1, 9] }] };

  await session.ask('valid', AlterReplicaLogDirsApi, placing(target));
  await session.until(DescribeLogDirsApi, stored, ({ results }) =>
    results.every(
      ({ logDir, topics }) =>
        topics.length === (logDir === target ? 1 : 0) && !topics[0]?.partitions[0].isFutureKey,
    ),
  );
  await session.askInEachVersion('already there', AlterReplicaLogDirsApi, placing(target));
  await session.ask('unknown directory', AlterReplicaLogDirsApi, placing(`${target}-absent`));
  await session.ask('relative path', AlterReplicaLogDirsApi, placing('logs'));
  await session.ask('replica of another broker', AlterReplicaLogDirsApi, placing(target, 1));
  await session.ask('unknown topic', AlterReplicaLogDirsApi, placing(target, 0, 'absent'));

  const view = (response) => ({
    ...response,
    results: response.results.map((result) => ({
      ...result,
      totalBytes: result.totalBytes > 0,
      usableBytes: result.usableBytes > 0,
    })),
  });
  await session.askInEachVersion('one topic', DescribeLogDirsApi, stored, { view });
  await session.ask(
    'unknown topic',
    DescribeLogDirsApi,
    { topics: [{ topic: 'absent', partitions: [0] }] },
    { view },
  );
  await session.ask('no topics', DescribeLogDirsApi, { topics: [] }, { view });
};
