import { type KafkaClient, partitionName } from '@odradek/client';
import { UserError } from '@odradek/platform';
import { describeRanges } from '@odradek/storage';
import { findPartitions, partitionsOf } from '../common/cluster.ts';
import { paragraphs, plural, report, table } from '../common/output.ts';
import { required } from '../common/usage.ts';
import { acceptLoss } from './accept-loss.ts';
import type { RepairOptions } from './command.ts';
import { countOffsets, describeCost } from './cost.ts';
import { type Damage, type DamagedReplica, describeDamage, type FinishedRepair } from './damage.ts';

const EXIT_DAMAGED = 3;

const REPLICA_COLUMNS = {
  TOPIC: ({ topic }: DamagedReplica | FinishedRepair): string => topic,
  PARTITION: ({ partition }: DamagedReplica | FinishedRepair): number => partition,
  BROKER: ({ broker }: DamagedReplica | FinishedRepair): number => broker,
  OFFSETS: ({ ranges }: DamagedReplica | FinishedRepair): string => describeRanges(ranges),
};

export async function run(client: KafkaClient, options: RepairOptions): Promise<void> {
  if (!options.acceptLoss) return list(client, options);
  const topic = required(options, 'topic', 'acceptLoss');
  const target = { topic, partition: required(options, 'partition', 'acceptLoss') };
  const givenUpRanges = await acceptLoss(client, target, options.force ?? false);
  const outcome =
    givenUpRanges.length > 0
      ? `Gave up ${plural(countOffsets(givenUpRanges), 'offset')}: ${describeRanges(givenUpRanges)}.`
      : 'Nothing had to be given up.';
  await report(options, { ...target, givenUpRanges }, [
    `${outcome} No running replica of ${partitionName(target)} is damaged.`,
  ]);
}

async function list(client: KafkaClient, options: RepairOptions): Promise<void> {
  const { topic, partition } = options;
  // A misspelt topic is an error, not a clean bill of health.
  if (partition !== undefined)
    await findPartitions(client, [{ topic: required(options, 'topic', 'partition'), partition }]);
  else if (topic !== undefined) await partitionsOf(client, [topic]);
  const damage = await describeDamage(client, options);
  const { damagedReplicas, recentRepairs, brokers, silentBrokers } = damage;
  if (brokers.length === 0)
    throw new UserError("No broker answered. Apache Kafka's brokers have no such command");
  const damaged = table(damagedReplicas, {
    ...REPLICA_COLUMNS,
    STATE: ({ repair, explanation }) => `${repair}: ${explanation}`,
  });
  const repaired = table(recentRepairs, {
    ...REPLICA_COLUMNS,
    'GIVEN-UP': ({ givenUpRanges }) => describeRanges(givenUpRanges),
    FINISHED: ({ finishedAtMs }) => new Date(finishedAtMs).toISOString(),
  });
  await report(
    options,
    damage,
    paragraphs([
      damaged.length > 0
        ? damaged
        : [`No damage is known on ${brokers.length > 1 ? 'brokers' : 'broker'} ${brokers.join(', ')}.`],
      silentBrokers.map((id) => `Broker ${id} did not answer.`),
      ...(await adviceOn(client, damage)),
      repaired.length > 0 ? ['Recent repairs:', ...repaired] : [],
    ]),
  );
  if (damagedReplicas.length + silentBrokers.length > 0) process.exitCode = EXIT_DAMAGED;
}

/** A paragraph for each partition whose leader cannot repair itself. */
async function adviceOn(client: KafkaClient, damage: Damage): Promise<string[][]> {
  const stuck = damage.damagedReplicas.filter(({ repair }) => repair === 'lost' || repair === 'waiting');
  return (await findPartitions(client, stuck))
    .filter(({ broker, state }) => broker === state.leader)
    .map(({ topic, partition, state, ranges }) => [
      ...describeCost(state, ranges, damage),
      `To accept it: odradek repair --accept-loss --topic ${topic} --partition ${partition}`,
    ]);
}
