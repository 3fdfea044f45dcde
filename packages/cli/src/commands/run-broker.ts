import { readFileSync } from 'node:fs';
import { parseEnvironment, parseOverrides, parsePropertiesFile } from '@odradek/broker';
import { type LogLevel, messageOf, UserError } from '@odradek/platform';
import { runNode } from '../node/run-node.ts';
import { hideSecretArguments } from './hide-arguments.ts';

interface BrokerCommandOptions {
  readonly override?: string[];
  readonly env?: boolean;
  readonly logLevel: LogLevel;
}

export async function runBroker(file: string | undefined, options: BrokerCommandOptions): Promise<void> {
  hideSecretArguments('broker');
  await runNode({
    properties: {
      ...(file !== undefined && parsePropertiesFile(file, read(file))),
      ...(options.env && parseEnvironment(process.env)),
      ...parseOverrides(options.override ?? []),
    },
    logLevel: options.logLevel,
  });
}

function read(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new UserError(`Cannot read ${file}: ${messageOf(error)}`);
  }
}
