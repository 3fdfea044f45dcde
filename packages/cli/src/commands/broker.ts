import { LOG_LEVELS } from '@odradek/platform';
import { Option } from '@commander-js/extra-typings';
import { defineCommand } from './admin/common/define.ts';
import { repeated } from './admin/common/usage.ts';

export const brokerCommand = defineCommand('broker', 'Run one broker in the foreground', [
  'server.properties',
  'server.properties --override broker.id=2 --override listeners=PLAINTEXT://localhost:9093',
  'KAFKA_BROKER_ID=1 KAFKA_ZOOKEEPER_CONNECT=localhost:2181 odradek broker --env',
])
  .argument('[file]', "a server.properties with Kafka's keys")
  .option('--override <key=value>', 'set a property; may be repeated', repeated)
  .option('--env', 'also read KAFKA_* variables and mounted files, as other Kafka images do')
  .addOption(
    new Option('--log-level <level>', 'of the JSON lines on standard output')
      .choices(LOG_LEVELS)
      .default('info')
      .env('ODRADEK_LOG_LEVEL'),
  )
  .addHelpText('after', '\nLater sources win: the file, then the environment, then the overrides.')
  .action(async (file, options) => (await import('./run-broker.ts')).runBroker(file, options));
