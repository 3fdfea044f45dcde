// Refuses the heartbeats that no group could accept.
import { isInternalTopic, topicNameProblem } from '@odradek/metadata';
import {
  ErrorCode,
  inputsOf,
  KafkaError,
  type RequestOf,
  type StreamsGroupHeartbeatApi,
} from '@odradek/protocol';
import { HeartbeatEpoch } from '../epochs/epoch-group.ts';
import { requireNames, requireValidEpoch } from '../epochs/steps.ts';
import type { Subtopology, Topology } from './records.ts';
import { sizeRepartitionTopics } from './topology.ts';

const MAX_SUBTOPOLOGIES = 1000;
/** Sizing the internal topics takes time in proportion to these times the subtopologies. */
const MAX_TOPIC_MENTIONS = 20_000;
/** Each task repeats it. Kafka Streams numbers its subtopologies. */
const MAX_SUBTOPOLOGY_ID_LENGTH = 255;

type Request = RequestOf<typeof StreamsGroupHeartbeatApi>;

/** Kafka checks these before the client's right to the topics, and all else after. */
export function checkTopicNames(names: readonly string[]): void {
  for (const name of names) {
    const problem = isInternalTopic(name) ? `A topology may not use ${name}.` : topicNameProblem(name);
    if (problem) throw new KafkaError(ErrorCode.STREAMS_INVALID_TOPOLOGY, problem);
  }
}

export function checkStreamsHeartbeat(request: Request): void {
  const { groupId, memberId, instanceId, rackId, topology } = request;
  requireNames({ MemberId: memberId, GroupId: groupId, InstanceId: instanceId, RackId: rackId });
  requireValidEpoch(request);
  const problem = requestProblem(request);
  if (problem) throw new KafkaError(ErrorCode.INVALID_REQUEST, problem);
  if (topology) checkTopology(topology);
}

function requestProblem(request: Request): string | undefined {
  const { topology, taskOffsets, taskEndOffsets } = request;
  const lists = [request.activeTasks, request.standbyTasks, request.warmupTasks];
  const named = [...lists, taskOffsets, taskEndOffsets, topology?.subtopologies].flatMap(
    (list): readonly { subtopologyId: string }[] => list ?? [],
  );
  if (named.some(({ subtopologyId }) => subtopologyId.length > MAX_SUBTOPOLOGY_ID_LENGTH))
    return `A SubtopologyId may have ${MAX_SUBTOPOLOGY_ID_LENGTH} characters.`;
  if (topology?.subtopologies.some(({ sourceTopicRegex }) => sourceTopicRegex.length > 0))
    return 'A streams group cannot read topics by regular expression.';
  if (request.memberEpoch === HeartbeatEpoch.JOIN) {
    if (lists.some((list) => list?.length !== 0)) return 'A join must give three empty lists of tasks.';
    return topology ? undefined : 'A join must give the Topology.';
  }
  if (new Set(lists.map((list) => list === null)).size > 1) return 'Give all three lists of tasks, or none.';
  return topology ? 'Only a join may give the Topology.' : undefined;
}

function checkTopology(topology: Topology): void {
  const problem = topologyProblem(topology);
  if (problem) throw new KafkaError(ErrorCode.STREAMS_INVALID_TOPOLOGY, problem);
  sizeRepartitionTopics(topology.subtopologies, () => 1);
}

function topologyProblem(topology: Topology): string | undefined {
  const { subtopologies } = topology;
  const mentions = subtopologies.flatMap(topicListsOf).reduce((sum, list) => sum + list.length, 0);
  if (subtopologies.length > MAX_SUBTOPOLOGIES || mentions > MAX_TOPIC_MENTIONS)
    return `A topology may have ${MAX_SUBTOPOLOGIES} subtopologies, and name topics ${MAX_TOPIC_MENTIONS} times.`;
  if (topology.epoch < 0) return 'The epoch of a topology may not be negative.';
  if (new Set(subtopologies.map(({ subtopologyId }) => subtopologyId)).size < subtopologies.length)
    return 'Two subtopologies have one id.';
  for (const subtopology of subtopologies) {
    const problem = subtopologyProblem(subtopology);
    if (problem) return `The subtopology ${subtopology.subtopologyId} ${problem}.`;
  }
  return undefined;
}

function topicListsOf(subtopology: Subtopology): (readonly unknown[])[] {
  return [
    inputsOf(subtopology),
    subtopology.repartitionSinkTopics,
    subtopology.stateChangelogTopics,
    ...subtopology.copartitionGroups.flatMap((group) => [group.sourceTopics, group.repartitionSourceTopics]),
  ];
}

function subtopologyProblem(subtopology: Subtopology): string | undefined {
  const { sourceTopics, repartitionSourceTopics, stateChangelogTopics, copartitionGroups } = subtopology;
  if (inputsOf(subtopology).length === 0) return 'reads no topic';
  if (stateChangelogTopics.some(({ partitions }) => partitions !== 0))
    return 'gives a changelog topic a partition count';
  if (repartitionSourceTopics.some(({ partitions }) => partitions < 0))
    return 'gives a topic a negative partition count';
  const areListed = copartitionGroups.every(
    (group) =>
      group.sourceTopics.every((index) => index in sourceTopics) &&
      group.repartitionSourceTopics.every((index) => index in repartitionSourceTopics),
  );
  return areListed ? undefined : 'copartitions a topic that it does not have';
}
