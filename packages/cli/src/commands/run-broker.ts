import { readFileSync } from 'node:fs';
import { parseEnvironment, parseOverrides, parsePropertiesFile, runBrokerProcess } from '@odradek/broker';
import { type LogLevel, messageOf, UserError } from '@odradek/platform';
import { hideSecretArguments } from './hide-arguments.ts';

interface BrokerCommandOptions {
  readonly override?: string[];
  readonly env?: boolean;
  readonly logLevel: LogLevel;
}

export async function runBroker(file: string | undefined, options: BrokerCommandOptions): Promise<void> {
  hideSecretArguments('broker');
  await runBrokerProcess({
    properties: {
      ...(file !== undefined && parsePropertiesFile(file, read(file))),
      ...(options.env && parseEnvironment(process.env)),
      ...parseOverrides(options.override ?? []),
    },
    logLevel: options.logLevel,
    threadScripts: {
      control: new URL('control-thread.js', import.meta.url),
      fetcher: new URL('fetcher-thread.js', import.meta.url),
      inflater: new URL('inflater-thread.js', import.meta.url),
    },
  });
}

function read(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new UserError(`Cannot read ${file}: ${messageOf(error)}`);
  }
}
