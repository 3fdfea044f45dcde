import { expect, it } from 'vitest';
import { ErrorCode, FetchApi, ProduceApi } from '@odradek/protocol';
import { withRefusal } from '../../server/pipeline.ts';
import { LeaderHints } from './leader-hints.ts';

const { NOT_LEADER_OR_FOLLOWER, FENCED_LEADER_EPOCH, UNKNOWN_LEADER_EPOCH } = ErrorCode;

/** Broker 1 answers. Brokers 1 and 2 are alive, and have the client's listener. */
function hint(leader: number, errorCode: number, hasCurrentMetadata = true) {
  const nodes = new Map([1, 2].map((id) => [id, { id, host: `b${id}`, port: 9092, rack: null }]));
  const broker = { brokerId: 1, hasCurrentMetadata, metadataCache: { nodes: () => nodes } };
  const hints = new LeaderHints('Fetch', { broker, connection: {}, apiVersion: 18 });
  const named = hints.currentLeader({ partitions: [{ leader, leaderEpoch: 7 }] }, 0, errorCode, false);
  return [named, hints.nodeEndpoints?.map(({ host }) => host)];
}

it('names a live leader, which is this broker if only the epoch was old', () => {
  expect(hint(2, NOT_LEADER_OR_FOLLOWER)).toEqual([{ leaderId: 2, leaderEpoch: 7 }, ['b2']]);
  expect(hint(1, FENCED_LEADER_EPOCH)).toEqual([{ leaderId: 1, leaderEpoch: 7 }, ['b1']]);
});

it.each([
  ['there is no leader', -1, NOT_LEADER_OR_FOLLOWER, true],
  ['the leader has crashed', 3, NOT_LEADER_OR_FOLLOWER, true],
  ['the leader is the broker that refuses', 1, NOT_LEADER_OR_FOLLOWER, true],
  ["the broker's metadata may be stale", 2, NOT_LEADER_OR_FOLLOWER, false],
  ['the client knows better', 2, UNKNOWN_LEADER_EPOCH, true],
])('names nobody when %s', (_name, leader, errorCode, isCurrent) => {
  expect(hint(leader, errorCode, isCurrent)).toEqual([undefined, undefined]);
});

it.each([
  [11, false, ProduceApi, 'partitionResponses'],
  [12, true, ProduceApi, 'partitionResponses'],
  [17, false, FetchApi, 'partitions'],
  [18, true, FetchApi, 'partitions'],
])('in version %i, keeps a hint that a refusal comes to follow: %s', (apiVersion, isKept, api, list) => {
  const currentLeader = { leaderId: 2, leaderEpoch: 7 };
  const part = (name, partition) => ({ responses: [{ name, topicId: name, [list]: [partition] }] });
  const [reply, refusal] = [part('moved', { currentLeader }), part('denied', {})];
  const { responses } = withRefusal({ handler: { api }, apiVersion }, reply, refusal);
  expect(responses.map((topic) => topic[list][0].currentLeader)).toEqual([
    isKept ? currentLeader : undefined,
    undefined,
  ]);
});
