import { setTimeout as sleep } from 'node:timers/promises';
import { type KafkaClient, partitionName, throwIfError, type TopicPartition } from '@odradek/client';
import { UserError } from '@odradek/platform';
import { AcceptLossApi, ErrorCode, KafkaError } from '@odradek/protocol';
import { describeRanges } from '@odradek/storage';
import { findPartitions, type PartitionState } from '../common/cluster.ts';
import { notify } from '../common/output.ts';
import { describeCost } from './cost.ts';
import { type Damage, describeDamage, type Ranges } from './damage.ts';

const LOOK_INTERVAL_MS = 200;
/** A copy may take any time. This is how long the replicas may stay damaged with none under way. */
const STANDSTILL_MS = 60_000;

/** Resolves once no running replica is damaged, with the offsets that were left empty. */
export async function acceptLoss(
  client: KafkaClient,
  target: TopicPartition,
  isForced: boolean,
): Promise<Ranges> {
  const acceptances = new Set<string>();
  let earlierRepairs: Set<string> | undefined;
  for (let deadlineMs = performance.now() + STANDSTILL_MS; ;) {
    if (earlierRepairs) await sleep(LOOK_INTERVAL_MS);
    const { state, damage } = await client.retry(() => look(client, target));
    const { damagedReplicas, recentRepairs } = damage;
    const earlier = (earlierRepairs ??= new Set(recentRepairs.map((repair) => JSON.stringify(repair))));
    const [first] = damagedReplicas;
    if (!first) {
      return recentRepairs
        .filter((repair) => !earlier.has(JSON.stringify(repair)))
        .flatMap(({ givenUpRanges }) => givenUpRanges);
    }

    const stuck = damagedReplicas.find(({ repair }) => repair === 'no-room');
    if (damagedReplicas.some(({ repair }) => repair === 'copying'))
      deadlineMs = performance.now() + STANDSTILL_MS;
    if (stuck ?? performance.now() > deadlineMs) {
      const { broker, explanation } = stuck ?? first;
      throw new UserError(`${partitionName(target)} is still damaged on broker ${broker}: ${explanation}`);
    }

    // An acceptance holds for one leader epoch and the ranges known by then, so it may be needed again.
    const leader = damagedReplicas.find(({ broker }) => broker === state.leader);
    if (!leader || leader.repair === 'copying') continue;
    if (leader.repair === 'waiting' && !isForced) {
      for (const line of describeCost(state, leader.ranges, damage)) notify(line);
      throw new UserError('Nothing was given up. Bring that replica back, or add --force');
    }
    const acceptance = `${state.leaderEpoch} ${describeRanges(leader.ranges)}`;
    if (acceptances.has(acceptance)) continue;
    const answer = await client.send(leader.broker, AcceptLossApi, target);
    // The leader has changed since the look, or has found a source after all.
    if (
      answer.errorCode === ErrorCode.NOT_LEADER_OR_FOLLOWER ||
      answer.errorCode === ErrorCode.INVALID_REQUEST
    )
      continue;
    throwIfError(answer, partitionName(target));
    acceptances.add(acceptance);
    if (answer.ranges.length > 0) for (const line of describeCost(state, answer.ranges, damage)) notify(line);
  }
}

async function look(
  client: KafkaClient,
  target: TopicPartition,
): Promise<{ state: PartitionState; damage: Damage }> {
  const [found] = await findPartitions(client, [target]);
  const damage = await describeDamage(client, target);
  if (found && damage.brokers.some((id) => id === found.state.leader)) return { state: found.state, damage };
  throw new KafkaError(ErrorCode.LEADER_NOT_AVAILABLE, `${partitionName(target)} has no leader that answers`);
}
