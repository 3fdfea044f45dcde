import type { KafkaClient } from '@odradek/client';
import { PARTITION_COLUMNS, type PartitionState, type Topic } from '../common/cluster.ts';
import { describeConfigs } from '../common/configs.ts';
import { paragraphs, report, table } from '../common/output.ts';
import type { TopicsOptions } from './command.ts';

interface TopicDescription extends Topic {
  readonly partitionCount: number;
  readonly replicationFactor: number;
  readonly configs: Record<string, string | null>;
}

export async function describeTopics(
  client: KafkaClient,
  topics: readonly Topic[],
  options: TopicsOptions,
): Promise<void> {
  const descriptions: TopicDescription[] = [];
  for (const topic of topics) {
    const configs = await describeConfigs(client, { type: 'topic', name: topic.name });
    const overrides = configs.filter(({ isOverride }) => isOverride);
    const minIsr = Number(configs.find(({ name }) => name === 'min.insync.replicas')?.value ?? 1);
    const partitions = topic.partitions.filter((state) => isWanted(state, minIsr, options));
    if (partitions.length === 0 || (options.topicsWithOverrides && overrides.length === 0)) continue;
    descriptions.push({
      ...topic,
      partitionCount: topic.partitions.length,
      // A partition that is being reassigned has more.
      replicationFactor: topic.partitions.reduce(
        (min, { replicas }) => Math.min(min, replicas.length),
        Infinity,
      ),
      configs: Object.fromEntries(overrides.map(({ name, value }) => [name, value])),
      partitions,
    });
  }
  await report(options, descriptions, paragraphs(descriptions.map(format)));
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

function format({
  name,
  topicId,
  partitionCount,
  replicationFactor,
  configs,
  partitions,
}: TopicDescription): string[] {
  const overrides = Object.entries(configs).map(([key, value]) => `${key}=${value ?? ''}`);
  return [
    `Topic: ${name}  TopicId: ${topicId}  PartitionCount: ${partitionCount}  ReplicationFactor: ${replicationFactor}  Configs: ${overrides.join(',') || '-'}`,
    ...table(partitions, PARTITION_COLUMNS).map((line) => `  ${line}`),
  ];
}
