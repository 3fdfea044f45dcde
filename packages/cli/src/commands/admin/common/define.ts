import type { KafkaClient } from '@odradek/client';
import { type Command, Option } from 'commander';
import { UsageError } from './usage.ts';

/** For the commands that retry. By then a silent broker has lost its session, and its partitions have new leaders. */
export const STREAMING_TIMEOUT_MS = 8000;

export interface ClusterOptions {
  readonly bootstrapServer?: string;
  readonly commandConfig?: string;
  readonly json?: boolean;
}

interface Definition {
  readonly name: string;
  readonly description: string;
  /** Each is what follows the command's name, or a whole line if it names `odradek`. */
  readonly examples: readonly string[];
  readonly requestTimeoutMs?: number;
}

export function defineCommand(parent: Command, { name, description, examples }: Definition): Command {
  const lines = examples.map(
    (example) => `  ${example.includes('odradek ') ? example : `odradek ${name} ${example}`}`,
  );
  return parent
    .command(name)
    .description(description)
    .option('--json', 'print JSON')
    .addHelpText('after', `\nExamples:\n${lines.join('\n')}`);
}

export function commandConfigOption(description: string): Option {
  return new Option('--command-config <file>', description).env('ODRADEK_COMMAND_CONFIG');
}

/** A command that is given a client of the cluster at --bootstrap-server. */
export function defineClusterCommand(
  parent: Command,
  definition: Definition,
  load: () => Promise<{ run: (client: KafkaClient, options: never) => Promise<void> }>,
): Command {
  const command = defineCommand(parent, definition)
    .addOption(
      new Option(
        '-b, --bootstrap-server <host:port,...>',
        'default: the cluster from "up", or else localhost:9092',
      ).env('ODRADEK_BOOTSTRAP_SERVER'),
    )
    .addOption(commandConfigOption("a Kafka client's properties, for TLS and SASL"));
  return command.action((options: ClusterOptions) =>
    reportingUsageErrors(command, async () => {
      const [{ withClient }, { run }] = await Promise.all([import('./with-client.ts'), load()]);
      await withClient(options, definition.requestTimeoutMs, (client) => run(client, options as never));
    }),
  );
}

export async function reportingUsageErrors(command: Command, action: () => Promise<void>): Promise<void> {
  try {
    await action();
  } catch (error) {
    if (error instanceof UsageError) command.error(`error: ${error.message}`, { exitCode: 2 });
    throw error;
  }
}
