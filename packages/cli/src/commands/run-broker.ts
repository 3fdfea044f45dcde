import { readFileSync } from 'node:fs';
import { parseOverrides, parsePropertiesFile } from '@odradek/broker';
import { createNodeLogger, type LogLevel, messageOf, UserError } from '@odradek/platform';
import { thisContainer } from '../conventions/container.ts';
import { applyConventions } from '../conventions/conventions.ts';
import { createDeclaredTopics } from '../conventions/create-topics.ts';
import { applyJaasFile } from '../conventions/jaas-file.ts';
import { Setup } from '../conventions/setup.ts';
import { startFormatted } from '../node/bootstrap-file.ts';
import { runNode } from '../node/run-node.ts';
import { hideSecretArguments } from './hide-arguments.ts';

interface BrokerCommandOptions {
  readonly override?: string[];
  readonly env?: boolean;
  /** Even without `env`, since it is Kafka's JVM that reads it, and not an image's script. */
  readonly readsJaasFile?: boolean;
  readonly logLevel: LogLevel;
}

export async function runBroker(file: string | undefined, options: BrokerCommandOptions): Promise<void> {
  hideSecretArguments('broker');
  const { logLevel } = options;
  const { properties, notices, topics } = readSetup(file, options);
  const logger = createNodeLogger({ level: logLevel, fields: {} });
  for (const { level, message } of notices) logger[level](message);
  const broker = await startFormatted(properties, (all) => runNode({ properties: all, logLevel }));
  if (broker) await createDeclaredTopics(broker, topics);
}

export function readSetup(file: string | undefined, options: Omit<BrokerCommandOptions, 'logLevel'>): Setup {
  const setup = applyConventions(
    file === undefined ? {} : parsePropertiesFile(file, read(file)),
    parseOverrides(options.override ?? []),
    options.env ? thisContainer : undefined,
  );
  if (options.env || !options.readsJaasFile) return setup;
  const withJaas = new Setup(thisContainer, setup.properties, {});
  withJaas.notices.push(...setup.notices);
  applyJaasFile(withJaas);
  return withJaas;
}

function read(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new UserError(`Cannot read ${file}: ${messageOf(error)}`);
  }
}
