import { readFileSync } from 'node:fs';
import { parseOverrides, parsePropertiesFile } from '@odradek/broker';
import { createNodeLogger, type LogLevel, messageOf, UserError } from '@odradek/platform';
import { thisContainer } from '../conventions/container.ts';
import { applyConventions } from '../conventions/conventions.ts';
import { createDeclaredTopics } from '../conventions/create-topics.ts';
import { runNode } from '../node/run-node.ts';
import { hideSecretArguments } from './hide-arguments.ts';

interface BrokerCommandOptions {
  readonly override?: string[];
  readonly env?: boolean;
  readonly logLevel: LogLevel;
}

export async function runBroker(file: string | undefined, options: BrokerCommandOptions): Promise<void> {
  hideSecretArguments('broker');
  const { logLevel } = options;
  const { properties, notices, topics } = applyConventions(
    file === undefined ? {} : parsePropertiesFile(file, read(file)),
    parseOverrides(options.override ?? []),
    options.env ? thisContainer : undefined,
  );
  const logger = createNodeLogger({ level: logLevel, fields: {} });
  for (const { level, message } of notices) logger[level](message);
  const broker = await runNode({ properties, logLevel });
  if (broker) await createDeclaredTopics(broker, topics);
}

function read(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new UserError(`Cannot read ${file}: ${messageOf(error)}`);
  }
}
