import { type KafkaClient, partitionName } from '@odradek/client';
import { nodeClock, sleep, UserError } from '@odradek/platform';
import { findPartitions, liveBrokerIds, type PartitionState } from '../common/cluster.ts';
import { describeLogDirectories } from '../common/log-dirs.ts';
import { notify, plural } from '../common/output.ts';
import type { ReassignOptions } from './command.ts';
import { alterDirectories, alterReplicas, type DirectoryMove, listMoves, type Move } from './moves.ts';
import { formatPlan, type Target } from './plan.ts';
import { measureProgress, type Progress, summarize } from './progress.ts';
import { throttleDirectoryMoves, throttleMoves } from './throttles.ts';

const FIRST_POLL_MS = 50;
const MAX_POLL_MS = 1000;
/** A broker's cache can trail the controller, so "elsewhere" is believed only once it has lasted this long. */
const SETTLE_MS = 3000;

/** All that can be checked is checked before the first change. */
export async function startMoves(
  client: KafkaClient,
  plan: readonly Target[],
  options: ReassignOptions,
): Promise<void> {
  const targets = await findPartitions(client, plan);
  const underWay = await listMoves(client);
  if (underWay.length > 0 && !options.additional) {
    throw new UserError(
      `Already moving ${plural(underWay.length, 'partition')}: see --list, and use --additional to go ahead`,
    );
  }
  if (options.disallowReplicationFactorChange) checkReplicationFactors(targets, underWay);
  const moves = targets.map(toMove);
  await liveBrokerIds(
    client,
    moves.flatMap(({ addingReplicas }) => addingReplicas),
  );
  const directoryMoves = plan.flatMap(({ topic, partition, directories }) =>
    [...(directories ?? [])].map(([broker, path]) => ({ topic, partition, broker, path })),
  );
  await checkDirectories(client, directoryMoves);

  notify('To go back, execute this plan:', formatPlan(targets.map(({ state }) => state)).split('\n'));
  const { throttle, replicaAlterLogDirsThrottle: directoryThrottle } = options;
  if (throttle) await throttleMoves(client, [...underWay, ...moves], throttle);
  if (directoryThrottle)
    await throttleDirectoryMoves(
      client,
      directoryMoves.map(({ broker }) => broker),
      directoryThrottle,
    );
  // Directories go first, so that a new replica is created in the right one.
  await alterDirectories(client, directoryMoves);
  await alterReplicas(client, plan);
}

/** Prints each change in the progress, and returns once nothing moves. It outwaits brokers that die meanwhile. */
export async function followMoves(client: KafkaClient, plan: readonly Target[]): Promise<Progress[]> {
  let lastSummary = '';
  let movingAtMs = nodeClock.monotonicMs();
  for (let pollMs = FIRST_POLL_MS; ; pollMs = Math.min(pollMs * 2, MAX_POLL_MS)) {
    const progress = await client.retry(() => measureProgress(client, plan));
    if (progress.some(({ status }) => status === 'moving')) movingAtMs = nodeClock.monotonicMs();
    if (progress.every(({ status }) => status === 'done') || nodeClock.monotonicMs() - movingAtMs > SETTLE_MS)
      return progress;
    const summary = summarize(progress);
    if (summary !== lastSummary) notify(summary);
    lastSummary = summary;
    await sleep(nodeClock, pollMs);
  }
}

function toMove({ topic, partition, replicas, state }: Target & { state: PartitionState }): Move {
  const addingReplicas = replicas.filter((broker) => !state.replicas.includes(broker));
  const removingReplicas = state.replicas.filter((broker) => !replicas.includes(broker));
  return { topic, partition, replicas: [...replicas, ...removingReplicas], addingReplicas, removingReplicas };
}

/** A broker could check this too, but would start the rest of the plan. */
function checkReplicationFactors(
  targets: readonly (Target & { state: PartitionState })[],
  underWay: readonly Move[],
): void {
  const leaving = new Map(underWay.map((move) => [partitionName(move), move.removingReplicas.length]));
  for (const target of targets) {
    const name = partitionName(target);
    const factor = target.state.replicas.length - (leaving.get(name) ?? 0);
    if (target.replicas.length !== factor)
      throw new UserError(
        `${name}: the plan changes the replication factor from ${factor} to ${target.replicas.length}`,
      );
  }
}

async function checkDirectories(client: KafkaClient, moves: readonly DirectoryMove[]): Promise<void> {
  for (const broker of await liveBrokerIds(
    client,
    moves.map((move) => move.broker),
  )) {
    const paths = (await describeLogDirectories(client, broker))
      .filter(({ error }) => !error)
      .map(({ path }) => path);
    const stray = moves.find((move) => move.broker === broker && !paths.includes(move.path));
    if (stray) {
      throw new UserError(
        `${partitionName(stray)}: broker ${broker} has no log directory ${stray.path}. It has ${paths.join(', ')}`,
      );
    }
  }
}
