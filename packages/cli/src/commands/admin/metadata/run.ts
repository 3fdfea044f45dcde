import type { ClusterMetadata, KafkaClient } from '@odradek/client';
import { formatAddress } from '@odradek/platform';
import { ApiVersionsApi, MetadataApi } from '@odradek/protocol';
import { liveBrokerIds, PARTITION_COLUMNS, topicsOf } from '../common/cluster.ts';
import { paragraphs, report, table } from '../common/output.ts';
import type { MetadataOptions } from './command.ts';

/** A broker answers Metadata from its own cache, so the answer shows what it believes. */
export async function run(client: KafkaClient, options: MetadataOptions): Promise<void> {
  const metadata = await ask(client, options);
  const { clusterId } = metadata;
  const controller = metadata.controllerId < 0 ? null : metadata.controllerId;
  const brokers = metadata.brokers
    .map((broker) => ({ id: broker.nodeId, address: formatAddress(broker), rack: broker.rack }))
    .sort((a, b) => a.id - b.id);
  const topics = topicsOf(metadata);
  const features = await finalizedFeatures(client);
  const levels = Object.entries(features).map(([name, level]) => `${name}=${level}`);
  const source = options.broker === undefined ? '' : `, as broker ${options.broker} sees it`;
  const blocks = [
    [
      `Cluster ${clusterId ?? 'without an id'}${source}. Controller: ${controller ?? 'none'}`,
      `Features: ${levels.join(', ') || 'none'}`,
    ],
    table(brokers, { BROKER: ({ id }) => id, ADDRESS: ({ address }) => address, RACK: ({ rack }) => rack }),
    table(
      topics.flatMap(({ partitions }) => partitions),
      { TOPIC: ({ topic }) => topic, ...PARTITION_COLUMNS },
    ),
  ];
  await report(options, { clusterId, controller, features, brokers, topics }, paragraphs(blocks));
}

async function ask(client: KafkaClient, { broker, topic }: MetadataOptions): Promise<ClusterMetadata> {
  if (broker === undefined) return client.metadata(topic);
  await liveBrokerIds(client, [broker]);
  return client.send(broker, MetadataApi, {
    topics: topic?.map((name) => ({ name })) ?? null,
    allowAutoTopicCreation: false,
    liveBrokersOnly: true,
  });
}

async function finalizedFeatures(client: KafkaClient): Promise<Record<string, number>> {
  const answer = await client.sendToAny(ApiVersionsApi, {
    clientSoftwareName: 'odradek',
    clientSoftwareVersion: 'cli',
  });
  return Object.fromEntries(
    answer.finalizedFeatures.map(({ name, maxVersionLevel }) => [name, maxVersionLevel]),
  );
}
