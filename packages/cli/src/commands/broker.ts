import { LOG_LEVELS } from '@odradek/platform';
import { type Command, Option } from 'commander';
import type { BrokerCommandOptions } from './run-broker.ts';

const EXAMPLES = `
Later sources win: the file, then the environment, then the overrides.

Examples:
  odradek broker server.properties
  odradek broker server.properties --override broker.id=2 --override listeners=PLAINTEXT://localhost:9093
  KAFKA_BROKER_ID=1 KAFKA_ZOOKEEPER_CONNECT=localhost:2181 odradek broker --env`;

export function registerBrokerCommand(program: Command): void {
  program
    .command('broker')
    .description('Run one broker in the foreground')
    .argument('[file]', "a server.properties with Kafka's keys")
    .option('--override <key=value>', 'set a property; may be repeated', (value, earlier?: string[]) => [
      ...(earlier ?? []),
      value,
    ])
    .option('--env', "also read KAFKA_* variables, as Apache Kafka's image does")
    .addOption(
      new Option('--log-level <level>', 'of the JSON lines on standard output')
        .choices(LOG_LEVELS)
        .default('info')
        .env('ODRADEK_LOG_LEVEL'),
    )
    .addHelpText('after', EXAMPLES)
    .action(async (file: string | undefined, options: BrokerCommandOptions) => {
      const { runBroker } = await import('./run-broker.ts');
      await runBroker(file, options);
    });
}
