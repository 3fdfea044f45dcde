import { type ConnectionOptions, KafkaClient, type KafkaClientOptions } from '@odradek/client';
import { NetworkError, nodeClock, nodeNetwork, nodeRandom, printable, UserError } from '@odradek/platform';
import { KafkaError, MalformedMessageError } from '@odradek/protocol';
import type { ClientOptions } from './define.ts';
import { defaultAddresses, loadCommandConfig } from './local-cluster.ts';
import { notify } from './output.ts';
import { commaList, UsageError } from './usage.ts';

/** The protocol's limit on any string. No argument that is longer can be sent. */
const MAX_ARGUMENT_BYTES = 32_767;

/** A local cluster's own credentials go only to the addresses that were found with them. */
async function findTarget({
  name,
  bootstrapServer,
  commandConfig,
}: ClientOptions): Promise<KafkaClientOptions> {
  const given = await loadCommandConfig(commandConfig);
  const servers = name === undefined ? (bootstrapServer ?? given?.bootstrapServers) : undefined;
  if (servers !== undefined) return { ...given?.connection, bootstrapServers: commaList(servers) };
  const local = await defaultAddresses({ name }, '--bootstrap-server');
  const config = given ?? (await loadCommandConfig(local.commandConfig));
  return { ...config?.connection, bootstrapServers: local.bootstrapServers };
}

/** Whatever the cluster refuses, or fails to answer, becomes a UserError: it is no fault in this program. */
export async function withClient(
  options: ClientOptions,
  defaults: ConnectionOptions,
  run: (client: KafkaClient) => Promise<void>,
): Promise<void> {
  if (process.argv.some((argument) => Buffer.byteLength(argument) > MAX_ARGUMENT_BYTES)) {
    throw new UsageError(
      `an argument is longer than the ${MAX_ARGUMENT_BYTES} bytes that Kafka's protocol allows`,
    );
  }
  const client = new KafkaClient(
    { clock: nodeClock, network: nodeNetwork, random: nodeRandom },
    { clientId: 'odradek-cli', onWarning: notify, ...defaults, ...(await findTarget(options)) },
  );
  try {
    await run(client);
  } catch (error) {
    if (error instanceof NetworkError && error.code === 'ENOBROKER') {
      throw new UserError(
        `${error.message}. Start a cluster with "odradek up", or check --bootstrap-server and, for TLS or SASL, --command-config`,
      );
    }
    const isExpected = [NetworkError, KafkaError, MalformedMessageError].some(
      (kind) => error instanceof kind,
    );
    throw isExpected ? new UserError(printable((error as Error).message), { cause: error }) : error;
  } finally {
    client.close();
  }
}
