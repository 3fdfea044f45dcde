import { expect, test } from 'vitest';
import { KnownLeaders } from './known-leaders.ts';

test('an older leader epoch is believed only of a topic that was created again', () => {
  const leaders = new KnownLeaders();
  const tell = (topicId: string, leaderId: number, leaderEpoch: number): number | undefined => {
    const replicas = { replicaNodes: [], isrNodes: [], offlineReplicas: [] };
    const partitions = [{ errorCode: 0, partitionIndex: 0, leaderId, leaderEpoch, ...replicas }];
    leaders.update({
      errorCode: 0,
      name: 't',
      topicId,
      isInternal: false,
      partitions,
      topicAuthorizedOperations: 0,
    });
    return leaders.of('t', 0);
  };
  expect([tell('old', 1, 5), tell('old', 2, 4), tell('old', -1, 6), tell('new', 3, 0)]).toEqual([
    1,
    1,
    undefined,
    3,
  ]);
});
