import { type ConnectionOptions, KafkaClient, type KafkaClientOptions } from '@odradek/client';
import { NetworkError, nodeClock, nodeNetwork, nodeRandom } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { CommandConfig } from '../commands/admin/common/command-config.ts';
import { notify } from '../commands/admin/common/output.ts';
import { commaList, splitAssignment } from '../commands/admin/common/usage.ts';
import type { ConnectionFlags } from './define.ts';

/** Kafka's default.api.timeout.ms. Init containers count on it, and call a script to wait for the broker. */
export const DEFAULT_WAIT_MS = 60_000;
const DEFAULT_SERVER = 'localhost:9092';

export interface Target extends ConnectionFlags {
  readonly zookeeper?: string;
  /** In place of the file `commandConfig`. */
  readonly properties?: ReadonlyMap<string, string>;
  readonly defaults?: ConnectionOptions;
  readonly waitMs?: number;
  /** How many brokers to wait for. Default 1. */
  readonly brokerCount?: number;
}

const loadParser = () => import('../commands/admin/common/command-config.ts');

/** Later assignments win, and all of them over the file. */
export async function readClientProperties(
  file: string | undefined,
  assignments: readonly string[] = [],
): Promise<Map<string, string>> {
  return new Map([
    ...(file === undefined ? [] : await (await loadParser()).readProperties(file)),
    ...assignments.map((text) => splitAssignment(text, "a client's property")),
  ]);
}

/** Removes a property that the script applies by itself, and returns its value. */
export function takeProperty(properties: Map<string, string>, key: string): string | undefined {
  const value = properties.get(key)?.trim();
  properties.delete(key);
  return value;
}

/** Waits for the cluster, then runs `use`. */
export async function withCluster(
  target: Target,
  use: (client: KafkaClient) => Promise<void>,
): Promise<void> {
  const properties = new Map(target.properties ?? (await readClientProperties(target.commandConfig)));
  const apiTimeoutMs = Number(takeProperty(properties, 'default.api.timeout.ms') ?? NaN);
  const waitMs = target.waitMs ?? (apiTimeoutMs >= 0 ? apiTimeoutMs : DEFAULT_WAIT_MS);
  await addJavaLogin(properties);
  const config: CommandConfig | undefined =
    properties.size > 0
      ? (await loadParser()).parseCommandConfig(properties, target.commandConfig ?? "the client's properties")
      : undefined;
  const { brokerCount = 1, zookeeper, bootstrapServer = config?.bootstrapServers ?? DEFAULT_SERVER } = target;
  const protocol = properties.get('security.protocol')?.trim().toUpperCase() ?? 'PLAINTEXT';
  const { servers, network } =
    zookeeper === undefined
      ? { servers: commaList(bootstrapServer), network: nodeNetwork }
      : await (await import('./zookeeper.ts')).findBrokers(zookeeper, protocol, brokerCount, waitMs);
  const platform = { clock: nodeClock, network, random: nodeRandom };
  const options: KafkaClientOptions = {
    clientId: 'odradek-cli',
    onWarning: notify,
    ...target.defaults,
    ...config?.connection,
    bootstrapServers: servers,
  };
  await useAndClose(new KafkaClient(platform, { ...options, retryTimeoutMs: waitMs }), (probe) =>
    waitForBrokers(probe, brokerCount),
  );
  await useAndClose(new KafkaClient(platform, options), use);
}

/** Without sasl.jaas.config, Java's client logs in by the JAAS file that KAFKA_OPTS names. */
async function addJavaLogin(properties: Map<string, string>): Promise<void> {
  if (properties.has('sasl.jaas.config') || !/sasl/i.test(properties.get('security.protocol') ?? '')) return;
  const [{ findClientLogin }, { Setup }, { thisContainer }] = await Promise.all([
    import('../conventions/jaas-file.ts'),
    import('../conventions/setup.ts'),
    import('../conventions/container.ts'),
  ]);
  const login = findClientLogin(new Setup(thisContainer, {}, {}));
  if (login) properties.set('sasl.jaas.config', login);
}

async function useAndClose(client: KafkaClient, use: (client: KafkaClient) => Promise<void>): Promise<void> {
  try {
    await use(client);
  } finally {
    client.close();
  }
}

async function waitForBrokers(client: KafkaClient, count: number): Promise<void> {
  try {
    await client.retry(async () => {
      const { length } = (await client.metadata([])).brokers;
      if (length < count)
        throw new NetworkError('ENOBROKER', `Expected ${count} brokers but found only ${length}`);
    });
  } catch (error) {
    if (!(error instanceof NetworkError && error.code === 'ENOBROKER')) throw error;
    throw new KafkaError(
      ErrorCode.REQUEST_TIMED_OUT,
      `Timed out waiting for a node assignment. ${error.message}`,
    );
  }
}
