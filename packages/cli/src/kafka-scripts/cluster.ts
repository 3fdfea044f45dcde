// The scripts that describe the cluster, which health checks call.
import { type KafkaClient, throwIfError } from '@odradek/client';
import { formatAddress, messageOf } from '@odradek/platform';
import {
  type Api,
  ApiVersionsApi,
  DescribeClusterApi,
  ErrorCode,
  PUBLIC_APIS,
  UNSERVED_API_NAMES,
} from '@odradek/protocol';
import { withCluster } from './connect.ts';
import { defineScript } from './define.ts';
import { type Line, paddedTable, print } from './output.ts';

const APIS: readonly Api[] = Object.values(PUBLIC_APIS);

export const kafkaBrokerApiVersions = defineScript(
  'kafka-broker-api-versions',
  "Print each broker's API versions",
)
  // Kafka's tool does not wait for a broker either.
  .action((options) => withCluster({ ...options, waitMs: 0 }, printApiVersions));

async function printApiVersions(client: KafkaClient): Promise<void> {
  for (const broker of (await client.metadata([])).brokers) {
    const name = `${formatAddress(broker)} (id: ${broker.nodeId} rack: ${broker.rack ?? 'null'} isFenced: false)`;
    await print(
      await apiLines(client, broker.nodeId).then(
        (lines) => [`${name} -> (`, ...lines, ')'],
        // A published address may be out of a container's reach, and that does not fail Kafka's tool.
        (error: unknown) => [`${name} -> ERROR: ${messageOf(error)}`],
      ),
    );
  }
}

async function apiLines(client: KafkaClient, brokerId: number): Promise<Line[]> {
  const { apiKeys } = await (await client.connectionTo(brokerId)).send(ApiVersionsApi, {}, 0);
  const served = apiKeys.map(({ apiKey: key, minVersion, maxVersion }) => {
    const name = APIS.find((api) => api.key === key)?.name ?? UNSERVED_API_NAMES[key] ?? 'UNKNOWN';
    const range = minVersion === maxVersion ? maxVersion : `${minVersion} to ${maxVersion}`;
    return { key, text: `${name}(${key}): ${range} [usable: ${maxVersion}]` };
  });
  return served
    .sort((a, b) => a.key - b.key)
    .map(({ text }, index) => ['', index < served.length - 1 ? `${text},` : text]);
}

export const kafkaCluster = defineScript('kafka-cluster', "Print the cluster's id or its brokers")
  .option('-c, --config <file>', 'the same as --command-config')
  .configureHelp({ showGlobalOptions: true });

function inCluster(use: (client: KafkaClient) => Promise<void>): Promise<void> {
  const options = kafkaCluster.opts();
  return withCluster({ ...options, commandConfig: options.commandConfig ?? options.config }, use);
}

kafkaCluster
  .command('cluster-id')
  .description("Print the cluster's id")
  .action(() =>
    inCluster(async (client) => print([`Cluster ID: ${(await client.metadata([])).clusterId ?? 'null'}`])),
  );

kafkaCluster
  .command('list-endpoints')
  .description("Print the brokers' addresses")
  .option('--include-fenced-brokers', 'those that are down too')
  .action(({ includeFencedBrokers = false }) =>
    inCluster(async (client) => {
      const response = await client.sendToAny(DescribeClusterApi, { includeFencedBrokers });
      throwIfError(response, 'The cluster');
      await print(
        paddedTable(response.brokers, [
          ['ID', 10, ({ brokerId }) => brokerId],
          ['HOST', 1, ({ host }) => host],
          ['PORT', 10, ({ port }) => port],
          ['RACK', 10, ({ rack }) => rack ?? 'null'],
          ['STATE', 10, ({ isFenced }) => (isFenced ? 'fenced' : 'unfenced')],
          ['ENDPOINT_TYPE', 15, () => 'broker'],
        ]),
      );
    }),
  );

export const kafkaMetadataQuorum = defineScript(
  'kafka-metadata-quorum',
  'Wait for a controller, and name it',
);

kafkaMetadataQuorum
  .command('describe')
  .description("Print the cluster's id, and the controller's as the leader. There is no quorum to describe")
  .requiredOption('--status', 'the only form')
  .action(() =>
    withCluster(kafkaMetadataQuorum.opts(), (client) =>
      client.retry(async () => {
        const { clusterId, controllerId } = await client.metadata([]);
        if (controllerId < 0)
          throwIfError({ errorCode: ErrorCode.NOT_CONTROLLER }, 'The cluster has no controller');
        await print([
          `ClusterId:              ${clusterId ?? 'null'}`,
          `LeaderId:               ${controllerId}`,
        ]);
      }),
    ),
  );
