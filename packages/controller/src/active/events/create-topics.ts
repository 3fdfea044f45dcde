import assert from 'node:assert/strict';
import {
  isSameCreation,
  isStateUnreadable,
  type NewPartitions,
  type NewTopic,
  type Outcome,
  type PartitionState,
  type TopicImage,
  topicNameProblem,
} from '@odradek/metadata';
import { randomBelow } from '@odradek/platform';
import { ErrorCode } from '@odradek/protocol';
import { encodeTopicAssignment } from '@odradek/zookeeper';
import { isRefusal, newPartition, type Refusal, refuse, settledOn } from '../../decisions/partition.ts';
import { checkReplicas, placeReplicas, ringPosition } from '../../decisions/placement.ts';
import { isReassigning } from '../../decisions/reassignment.ts';
import { MAX_ASSIGNMENT_BYTES } from '../../store/metadata-store.ts';
import type { ControllerContext } from '../controller-context.ts';
import { checkConfigSize } from './alter-configs.ts';
import { handleEach, SUCCESS, unknownTopic, unreadableTopic } from './outcomes.ts';
import { reconcileTopic } from './reconcile-all.ts';

/** A snapshot of this many still fits in one peer message. */
const MAX_CLUSTER_PARTITIONS = 500_000;
/** The least that a partition, and each of its replicas, takes in its topic's znode. */
const MIN_PARTITION_BYTES = 6;
const MIN_REPLICA_BYTES = 2;

interface Growth {
  readonly existing: readonly PartitionState[];
  readonly addedCount: number;
  readonly replicationFactor: number;
  readonly assignments: NewTopic['assignments'];
}

interface Request<Topic> {
  readonly topics: readonly Topic[];
  readonly validateOnly: boolean;
}

export function createTopics(context: ControllerContext, request: Request<NewTopic>): Promise<Outcome[]> {
  const { image, store, logger } = context;
  const mayCollide = request.topics.some(({ name }) => /[._]/.test(name));
  const namesByMetricName = new Map(
    Array.from(mayCollide ? image.topics() : [], ({ name }) => [metricName(name), name]),
  );
  let room = roomForPartitions(context);

  return handleEach(context, request.topics, async (topic) => {
    const { name, topicId: id, config, assignments } = topic;
    if (isSameCreation(id, image.topic(name)?.id)) return SUCCESS;
    const namesake = image.topic(name)?.name ?? namesByMetricName.get(metricName(name));
    const refusal = checkName(name, namesake) ?? checkConfigSize(config);
    if (refusal) return refusal;
    const addedCount = assignments?.length ?? topic.partitionCount;
    const replicationFactor = assignments?.[0]?.length ?? topic.replicationFactor;
    const partitions = planPartitions(
      context,
      { existing: [], addedCount, replicationFactor, assignments },
      room,
    );
    if (isRefusal(partitions)) return partitions;
    if (request.validateOnly) return SUCCESS;

    namesByMetricName.set(metricName(name), name);
    room -= addedCount;
    store.createTopic({ name, id, config, partitions });
    const created = image.topicById(id);
    assert(created);
    await reconcileTopic(context, created);
    logger.info(`Creating topic ${name} with ${addedCount} partitions of ${replicationFactor} replicas`);
    return SUCCESS;
  });
}

export function createPartitions(
  context: ControllerContext,
  request: Request<NewPartitions>,
): Promise<Outcome[]> {
  let room = roomForPartitions(context);
  return handleEach(context, request.topics, async ({ topic: name, count, assignments }) => {
    const topic = context.image.topic(name);
    if (!topic) return unknownTopic(name);
    const refusal = checkGrowth(topic, count, assignments?.length);
    if (refusal) return refusal;
    const existing = topic.partitions;
    const addedCount = count - existing.length;
    const replicationFactor = existing[0]?.replicas.length ?? 0;
    const partitions = planPartitions(
      context,
      { existing, addedCount, replicationFactor, assignments },
      room,
    );
    if (isRefusal(partitions)) return partitions;
    if (request.validateOnly) return SUCCESS;

    room -= addedCount;
    context.store.addPartitions(topic, partitions);
    await reconcileTopic(context, topic);
    context.logger.info(`Growing topic ${name} to ${count} partitions`);
    return SUCCESS;
  });
}

/** Kafka's metric names do not tell a period from an underscore, so it refuses names that differ only so. */
function metricName(topic: string): string {
  return topic.replaceAll('.', '_');
}

function checkName(name: string, namesake: string | undefined): Refusal | undefined {
  if (namesake === name) return refuse(ErrorCode.TOPIC_ALREADY_EXISTS, `Topic '${name}' already exists.`);
  const problem =
    topicNameProblem(name) ?? (namesake && `Topic '${name}' collides with existing topic: ${namesake}`);
  return problem ? refuse(ErrorCode.INVALID_TOPIC_EXCEPTION, problem) : undefined;
}

function checkGrowth(
  { name, partitions }: TopicImage,
  count: number,
  assignedCount?: number,
): Refusal | undefined {
  if (partitions.some(isStateUnreadable)) return unreadableTopic(name);
  if (partitions.some(isReassigning)) {
    return refuse(ErrorCode.REASSIGNMENT_IN_PROGRESS, `A reassignment of topic '${name}' is in progress.`);
  }
  const addedCount = count - partitions.length;
  if (addedCount <= 0) {
    const message = `Topic '${name}' already has ${partitions.length} partitions, and ${count} would not be an increase.`;
    return refuse(ErrorCode.INVALID_PARTITIONS, message);
  }
  if ((assignedCount ?? addedCount) === addedCount) return undefined;
  return refuse(
    ErrorCode.INVALID_REPLICA_ASSIGNMENT,
    `${addedCount} new partitions need as many assignments.`,
  );
}

function roomForPartitions({ image }: ControllerContext): number {
  let room = MAX_CLUSTER_PARTITIONS;
  for (const { partitions } of image.topics()) room -= partitions.length;
  return room;
}

function planPartitions(
  context: ControllerContext,
  growth: Growth,
  room: number,
): PartitionState[] | Refusal {
  const { existing, addedCount, replicationFactor } = growth;
  const invalid = (problem: string): Refusal => refuse(ErrorCode.INVALID_PARTITIONS, problem);
  const tooLarge = invalid(
    `${existing.length + addedCount} partitions do not fit in one topic's znode. Use several topics.`,
  );
  if (!Number.isInteger(addedCount) || addedCount < 1)
    return invalid('Number of partitions must be larger than 0.');
  if (addedCount > room) return invalid(`A cluster holds at most ${MAX_CLUSTER_PARTITIONS} partitions.`);
  const placedCount = Math.min(replicationFactor, context.image.brokers.length);
  if (addedCount * (MIN_PARTITION_BYTES + MIN_REPLICA_BYTES * placedCount) > MAX_ASSIGNMENT_BYTES)
    return tooLarge;

  const assignments = growth.assignments
    ? checkAssignments(context, growth.assignments, replicationFactor)
    : place(context, growth);
  if (isRefusal(assignments)) return assignments;
  const added = assignments.map((replicas, index) =>
    newPartition(existing.length + index, settledOn(replicas)),
  );
  const znode = encodeTopicAssignment({ id: '', partitions: [...existing, ...added] });
  return znode.length > MAX_ASSIGNMENT_BYTES ? tooLarge : added;
}

function checkAssignments(
  { image }: ControllerContext,
  assignments: readonly (readonly number[])[],
  replicationFactor: number,
): readonly (readonly number[])[] | Refusal {
  for (const replicas of assignments) {
    const refusal = checkReplicas(replicas, (id) => image.broker(id) !== undefined);
    if (refusal) return refusal;
    if (replicas.length !== replicationFactor) {
      return refuse(
        ErrorCode.INVALID_REPLICA_ASSIGNMENT,
        `Every partition must have ${replicationFactor} replicas.`,
      );
    }
  }
  return assignments;
}

function place({ image, local, channels }: ControllerContext, growth: Growth): number[][] | Refusal {
  const { existing, addedCount: partitionCount, replicationFactor } = growth;
  const fit = image.brokers.filter(
    ({ id, isShuttingDown }) => !isShuttingDown && channels.get(id)?.acknowledgement,
  );
  const brokers = fit.length >= replicationFactor ? fit : image.brokers;
  const draw = (): number => randomBelow(local.platform.random, brokers.length);
  // A topic that grows carries on round the ring from where its partition 0 began.
  const firstLeader = existing[0]?.replicas[0];
  const start = firstLeader === undefined ? draw() : ringPosition(brokers, firstLeader);
  return placeReplicas(brokers, {
    firstPartition: existing.length,
    partitionCount,
    replicationFactor,
    start,
    shift: draw(),
  });
}
