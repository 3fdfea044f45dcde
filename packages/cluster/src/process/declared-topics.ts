import { type Broker, serveLocalRequest } from '@odradek/broker';
import { ConfigResourceType, DescribeConfigsApi, MetadataApi } from '@odradek/protocol';
import type { TopicOptions } from '../api.ts';

/** A sentence for each way in which a topic that exists is not as it is declared. */
export async function compareWithDeclared(broker: Broker, declared: TopicOptions): Promise<string[]> {
  const { name, assignment, configs = {} } = declared;
  const { partitions = assignment?.length, replicationFactor = assignment?.[0]?.length } = declared;
  const { topics } = await serveLocalRequest(broker, MetadataApi, {
    topics: [{ name }],
    allowAutoTopicCreation: false,
  });
  const resource = { resourceType: ConfigResourceType.TOPIC, resourceName: name, configurationKeys: null };
  const { results } = await serveLocalRequest(broker, DescribeConfigsApi, { resources: [resource] });
  const states = topics[0]?.partitions ?? [];
  const replicaCount = states[0]?.replicaNodes.length;
  if (replicaCount === undefined) return [];

  const differences: [found: string, declared: string | number | boolean, command: string][] = [];
  if (partitions !== undefined && partitions !== states.length)
    differences.push([`${states.length} partition${states.length === 1 ? '' : 's'}`, partitions, 'topics']);
  if (replicationFactor !== undefined && replicationFactor !== replicaCount)
    differences.push([`a replication factor of ${replicaCount}`, replicationFactor, 'reassign']);
  for (const [key, wanted] of Object.entries(configs)) {
    const value = results[0]?.configs.find((config) => config.name === key)?.value;
    if (value !== String(wanted))
      differences.push([value ? `${key}=${value}` : `no ${key}`, wanted, 'configs']);
  }
  return differences.map(
    ([found, wanted, command]) =>
      `Topic ${name} exists with ${found}, not ${wanted}, and is left as it is. See "odradek ${command} --help" to change it.`,
  );
}
