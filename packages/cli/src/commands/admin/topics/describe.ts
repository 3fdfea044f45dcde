import type { KafkaClient } from '@odradek/client';
import { DescribeTopicPartitionsApi, ErrorCode, KafkaError, type ResponseOf } from '@odradek/protocol';
import { PARTITION_COLUMNS, type PartitionState, type Topic } from '../common/cluster.ts';
import { type Config, describeConfigs } from '../common/configs.ts';
import { table } from '../common/output.ts';
import type { TopicsOptions } from './command.ts';

interface PartitionDescription extends PartitionState {
  readonly eligibleLeaders: readonly number[];
}

export interface TopicDescription extends Topic {
  readonly partitions: readonly PartitionDescription[];
  readonly partitionCount: number;
  readonly replicationFactor: number;
  readonly configs: Record<string, string | null>;
}

export async function describeTopics(
  client: KafkaClient,
  topics: readonly Topic[],
  options: TopicsOptions,
  isShown: (config: Config) => boolean,
): Promise<TopicDescription[]> {
  const descriptions: TopicDescription[] = [];
  for (const topic of topics) {
    const configs = await describeConfigs(client, { type: 'topic', name: topic.name });
    const overrides = configs.filter(isShown);
    const minIsr = Number(configs.find(({ name }) => name === 'min.insync.replicas')?.value ?? 1);
    const partitions = topic.partitions.filter((state) => isWanted(state, minIsr, options));
    if (partitions.length === 0 || (options.topicsWithOverrides && overrides.length === 0)) continue;
    // Only a partition with too small an ISR has any.
    const eligible = partitions.some(({ isr }) => isr.length < minIsr)
      ? await eligibleLeaders(client, topic.name)
      : [];
    descriptions.push({
      ...topic,
      partitionCount: topic.partitions.length,
      // A partition that is being reassigned has more.
      replicationFactor: topic.partitions.reduce(
        (min, { replicas }) => Math.min(min, replicas.length),
        Infinity,
      ),
      configs: Object.fromEntries(overrides.map(({ name, value }) => [name, value])),
      partitions: partitions.map((state) => ({ ...state, eligibleLeaders: eligible[state.partition] ?? [] })),
    });
  }
  return descriptions;
}

/** By partition. Kafka with ZooKeeper has none, and lacks the API. */
async function eligibleLeaders(client: KafkaClient, name: string): Promise<(number[] | null)[]> {
  const found: (number[] | null)[] = [];
  let page: ResponseOf<typeof DescribeTopicPartitionsApi> | undefined;
  try {
    do {
      page = await client.sendToAny(DescribeTopicPartitionsApi, {
        topics: [{ name }],
        cursor: page?.nextCursor,
      });
      for (const state of page.topics[0]?.partitions ?? [])
        found[state.partitionIndex] = state.eligibleLeaderReplicas;
    } while (page.nextCursor);
  } catch (error) {
    if (!(error instanceof KafkaError && error.code === ErrorCode.UNSUPPORTED_VERSION)) throw error;
  }
  return found;
}

/** With several filters, a partition need pass only one. */
function isWanted(
  { leader, isr, replicas }: PartitionState,
  minIsr: number,
  options: TopicsOptions,
): boolean {
  const verdicts = [
    options.underReplicatedPartitions && isr.length < replicas.length,
    options.unavailablePartitions && leader === null,
    options.underMinIsrPartitions && (leader === null || isr.length < minIsr),
    options.atMinIsrPartitions && isr.length === minIsr,
  ].filter((verdict) => verdict !== undefined);
  return verdicts.length === 0 || verdicts.includes(true);
}

export function formatTopic({
  name,
  topicId,
  partitionCount,
  replicationFactor,
  configs,
  partitions,
}: TopicDescription): string[] {
  const overrides = Object.entries(configs).map(([key, value]) => `${key}=${value ?? ''}`);
  const columns = partitions.some((state) => state.eligibleLeaders.length > 0)
    ? { ...PARTITION_COLUMNS, ELIGIBLE: (state: PartitionDescription) => state.eligibleLeaders }
    : PARTITION_COLUMNS;
  return [
    `Topic: ${name}  TopicId: ${topicId}  PartitionCount: ${partitionCount}  ReplicationFactor: ${replicationFactor}  Configs: ${overrides.join(',') || '-'}`,
    ...table(partitions, columns).map((line) => `  ${line}`),
  ];
}
