import { type KafkaClient, throwIfError, type TopicPartition } from '@odradek/client';
import { NetworkError } from '@odradek/platform';
import { DescribeDamageApi, type ResponseOf } from '@odradek/protocol';
import { comparePartitions, liveBrokerIds } from '../common/cluster.ts';

type Answer = ResponseOf<typeof DescribeDamageApi>;
export type DamagedReplica = Answer['damagedReplicas'][number] & { readonly broker: number };
export type FinishedRepair = Answer['recentRepairs'][number] & { readonly broker: number };
export type Ranges = DamagedReplica['ranges'];

export interface Damage {
  readonly damagedReplicas: readonly DamagedReplica[];
  /** Newest first. */
  readonly recentRepairs: readonly FinishedRepair[];
  /** Those that answered. */
  readonly brokers: readonly number[];
  /** Those that are registered, and did not. */
  readonly silentBrokers: readonly number[];
}

/** Each broker knows only of its own replicas. */
export async function describeDamage(client: KafkaClient, wanted: Partial<TopicPartition>): Promise<Damage> {
  const isWanted = ({ topic, partition }: TopicPartition): boolean =>
    topic === (wanted.topic ?? topic) && partition === (wanted.partition ?? partition);
  const liveIds = await liveBrokerIds(client);
  const answers = (await Promise.all(liveIds.map((broker) => ask(client, broker)))).flat();
  const brokers = answers.map(({ broker }) => broker);
  return {
    damagedReplicas: answers
      .flatMap(({ broker, damagedReplicas }) => damagedReplicas.map((each) => ({ broker, ...each })))
      .filter(isWanted)
      .sort(comparePartitions),
    recentRepairs: answers
      .flatMap(({ broker, recentRepairs }) => recentRepairs.map((each) => ({ broker, ...each })))
      .filter(isWanted)
      .sort((a, b) => b.finishedAtMs - a.finishedAtMs),
    brokers,
    silentBrokers: liveIds.filter((id) => !brokers.includes(id)),
  };
}

/** Empty if it cannot be reached, which is likely enough where disks fail. */
async function ask(client: KafkaClient, broker: number): Promise<(Answer & { broker: number })[]> {
  try {
    const answer = await client.send(broker, DescribeDamageApi, {});
    throwIfError(answer, `Broker ${broker}`);
    return [{ ...answer, broker }];
  } catch (error) {
    if (!(error instanceof NetworkError)) throw error;
    return [];
  }
}
