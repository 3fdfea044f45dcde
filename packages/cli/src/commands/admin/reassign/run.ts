import { type KafkaClient, partitionName, type TopicPartition } from '@odradek/client';
import { findPartitions, liveBrokerIds, partitionsOf } from '../common/cluster.ts';
import { notify, report, throwProblems, write } from '../common/output.ts';
import { checkFlagsFit, exactlyOne, required } from '../common/usage.ts';
import type { ReassignOptions } from './command.ts';
import { followMoves, startMoves } from './execute.ts';
import { alterDirectories, alterReplicas, listMoves } from './moves.ts';
import { placeReplicas } from './placement.ts';
import { formatPlan, readPlan, readTopicsToMove, type Target } from './plan.ts';
import { findCopies, formatProgress, measureProgress, type Progress } from './progress.ts';
import { liftThrottles } from './throttles.ts';

const STILL_MOVING_EXIT_CODE = 3;

export async function run(client: KafkaClient, options: ReassignOptions): Promise<void> {
  const action = exactlyOne(options, ['generate', 'execute', 'verify', 'cancel', 'list']);
  checkFlagsFit(options, action, {
    reassignmentJsonFile: ['execute', 'verify', 'cancel'],
    topicsToMoveJsonFile: ['generate', 'execute'],
    topic: ['generate', 'execute', 'cancel'],
    brokerList: ['generate', 'execute'],
    replicationFactor: ['generate', 'execute'],
    throttle: ['execute'],
    replicaAlterLogDirsThrottle: ['execute'],
    additional: ['execute'],
    disallowReplicationFactorChange: ['execute'],
  });
  if (action === 'generate') await write(`${formatPlan(await generatePlan(client, options))}\n`);
  else if (action === 'execute') await execute(client, options);
  else if (action === 'verify') await verify(client, options);
  else if (action === 'cancel') await cancel(client, options);
  else await list(client, options);
}

async function generatePlan(client: KafkaClient, options: ReassignOptions): Promise<Target[]> {
  const source = exactlyOne(options, ['topic', 'topicsToMoveJsonFile']);
  const brokerList = required(options, 'brokerList', source);
  const topics = options.topic ?? (await readTopicsToMove(required(options, 'topicsToMoveJsonFile', source)));
  const { brokers } = await client.metadata([]);
  const candidates = (await liveBrokerIds(client, brokerList)).map((id) => ({
    id,
    rack: options.disableRackAware ? null : (brokers.find(({ nodeId }) => nodeId === id)?.rack ?? null),
  }));
  // A partition that is moving lists its old and new replicas together, which is not its replication factor.
  const moving = new Map((await targetsUnderWay(client)).map((target) => [partitionName(target), target]));
  const current = (await partitionsOf(client, topics)).map(
    (state) => moving.get(partitionName(state)) ?? state,
  );
  return placeReplicas(current, candidates, options.replicationFactor);
}

async function execute(client: KafkaClient, options: ReassignOptions): Promise<void> {
  const source = exactlyOne(options, ['reassignmentJsonFile', 'topic', 'topicsToMoveJsonFile']);
  const generated = ['topic', 'topicsToMoveJsonFile'] as const;
  checkFlagsFit(options, source, { brokerList: generated, replicationFactor: generated });
  const { reassignmentJsonFile: file } = options;
  const plan = file === undefined ? await generatePlan(client, options) : await readPlan(file);
  await startMoves(client, plan, options);
  const isThrottled = (options.throttle ?? options.replicaAlterLogDirsThrottle) !== undefined;
  if (!options.wait) {
    const progress = await measureProgress(client, plan);
    if (isThrottled) notify('The throttle stays until --verify finds the plan done.');
    return report(options, progress, formatProgress(progress));
  }
  const progress = await followMoves(client, plan);
  if (isThrottled) await liftThrottlesIfIdle(client, plan, options);
  return reportOutcome(progress, options);
}

async function verify(client: KafkaClient, options: ReassignOptions): Promise<void> {
  const plan = await readPlan(required(options, 'reassignmentJsonFile', 'verify'));
  const progress = await measureProgress(client, plan);
  if (progress.some(({ status }) => status === 'moving')) process.exitCode = STILL_MOVING_EXIT_CODE;
  else await liftThrottlesIfIdle(client, plan, options);
  await reportOutcome(progress, options);
}

async function cancel(client: KafkaClient, options: ReassignOptions): Promise<void> {
  exactlyOne(options, ['reassignmentJsonFile', 'topic']);
  const partitions = options.topic
    ? await partitionsOf(client, options.topic)
    : await findPartitions(client, await readPlan(required(options, 'reassignmentJsonFile', 'cancel')));
  const wanted = new Set(partitions.map(partitionName));
  const moves = (await listMoves(client)).filter((move) => wanted.has(partitionName(move)));
  await alterReplicas(
    client,
    moves.map((move) => ({ ...move, replicas: null })),
  );

  // A move between directories is cancelled by asking for the directory that the replica is still in.
  const staying = [...(await findCopies(client))]
    .filter(([name]) => wanted.has(name))
    .flatMap(([, copies]) =>
      copies.filter(
        (copy) => !copy.isFuture && copies.some((it) => it.isFuture && it.broker === copy.broker),
      ),
    );
  await alterDirectories(client, staying);
  await liftThrottlesIfIdle(client, partitions, options);

  const names = new Set([...moves, ...staying].map(partitionName));
  const cancelled = partitions
    .filter((it) => names.has(partitionName(it)))
    .map(({ topic, partition }) => ({ topic, partition }));
  const lines = [...names].map((name) => `Cancelled the move of ${name}.`);
  await report(options, { cancelled }, lines.length > 0 ? lines : ['None of these partitions is moving.']);
}

async function list(client: KafkaClient, options: ReassignOptions): Promise<void> {
  const progress = await measureProgress(client, await targetsUnderWay(client));
  await report(
    options,
    progress,
    progress.length > 0 ? formatProgress(progress) : ['No partition is moving between brokers.'],
  );
}

async function targetsUnderWay(client: KafkaClient): Promise<Target[]> {
  return (await listMoves(client)).map(({ topic, partition, replicas, removingReplicas }) => ({
    topic,
    partition,
    replicas: replicas.filter((broker) => !removingReplicas.includes(broker)),
  }));
}

/** A broker's rate is shared by all moves, so it stays while any is under way. */
async function liftThrottlesIfIdle(
  client: KafkaClient,
  partitions: readonly TopicPartition[],
  options: ReassignOptions,
): Promise<void> {
  if (options.preserveThrottles) return;
  if ((await listMoves(client)).length > 0)
    notify('Other partitions are still moving, so any throttles stay.');
  else if (
    await liftThrottles(
      client,
      partitions.map(({ topic }) => topic),
    )
  )
    notify('Lifted the throttles.');
}

async function reportOutcome(progress: readonly Progress[], options: ReassignOptions): Promise<void> {
  await report(options, progress, formatProgress(progress));
  const strays = progress.filter(({ status }) => status === 'elsewhere');
  throwProblems(
    strays.map((stray) => `${partitionName(stray)} is not where the plan wants it, and is not moving`),
  );
}
