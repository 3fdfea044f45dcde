import type { Config } from '@odradek/metadata';
import {
  createNodePlatform,
  createNodeThreadPlatform,
  formatAddress,
  type LogLevel,
  type Platform,
  type ThreadScripts,
  toError,
  tuneCollectorUnderLoad,
  UserError,
} from '@odradek/platform';
import type { Broker } from '../broker.ts';
import { openBroker } from '../open-broker.ts';
import type { RequestHooks } from '../server/request-dispatcher.ts';
import { withBrokerId } from './broker-id.ts';
import { withOwnHosts } from './own-hosts.ts';

export interface BrokerProcessOptions {
  readonly properties: Config;
  readonly ownsZooKeeper?: boolean;
  readonly logLevel: LogLevel;
  readonly threadScripts: ThreadScripts;
  readonly wrapPlatform?: (platform: Platform) => Platform;
  readonly requestHooks?: RequestHooks;
}

const SIGNAL_EXIT_CODES = { SIGINT: 130, SIGTERM: 143 } as const;

/** Makes this process a broker, and resolves once it serves. After a rejection the caller must exit. */
export async function runBrokerProcess(options: BrokerProcessOptions): Promise<Broker> {
  const { logLevel, threadScripts, wrapPlatform, requestHooks, ownsZooKeeper } = options;
  let broker: Broker | undefined = undefined;
  let isStopping = false;
  for (const [signal, exitCode] of Object.entries(SIGNAL_EXIT_CODES)) {
    process.on(signal, () => {
      if (!broker || isStopping) process.exit(exitCode);
      isStopping = true;
      broker.stop().then(() => process.exit(0), fail);
    });
  }

  const properties = await withBrokerId(
    createNodeThreadPlatform({ level: logLevel, fields: {} }),
    options.properties,
  );
  const fields = { broker: Number(properties['broker.id'] ?? properties['node.id']) };
  const nodePlatform = createNodePlatform({ level: logLevel, fields }, threadScripts);
  const platform = wrapPlatform?.(nodePlatform) ?? nodePlatform;

  const fail = (thrown: unknown): never => {
    const error = toError(thrown);
    if (error instanceof UserError) process.stderr.write(`odradek: ${error.message}\n`);
    else platform.logger.error({ err: error }, 'The broker cannot go on');
    return process.exit(1);
  };
  process.on('uncaughtException', fail);

  broker = await openBroker(platform, { properties, fail, requestHooks, ownsZooKeeper, withOwnHosts });
  broker.readiness.watch();
  await broker.join();
  tuneCollectorUnderLoad();
  const listeners = broker.listeners.map((listener) => `${listener.name}://${formatAddress(listener)}`);
  // Tools that start Kafka wait for these very words.
  platform.logger.info(
    { listeners, http: formatAddress(broker.httpAddress) },
    `[KafkaServer id=${broker.brokerId}] started`,
  );
  return broker;
}
