// The scripts of Kafka's images, with Kafka's flags, output and exit codes, over the work of the admin commands.
// Its first argument is the script's name.
import { CommanderError, type CommandUnknownOpts } from '@commander-js/extra-typings';
import { hideSecretArguments } from '../commands/hide-arguments.ts';
import { describeFailure } from './failures.ts';

const SCRIPTS: Readonly<Record<string, () => Promise<CommandUnknownOpts>>> = {
  cub: async () => (await import('./cub.ts')).cub,
  'kafka-acls': async () => (await import('./acls.ts')).kafkaAcls,
  'kafka-broker-api-versions': async () => (await import('./cluster.ts')).kafkaBrokerApiVersions,
  'kafka-cluster': async () => (await import('./cluster.ts')).kafkaCluster,
  'kafka-configs': async () => (await import('./configs.ts')).kafkaConfigs,
  'kafka-console-consumer': async () => (await import('./console-consumer.ts')).kafkaConsoleConsumer,
  'kafka-console-producer': async () => (await import('./console-producer.ts')).kafkaConsoleProducer,
  'kafka-consumer-groups': async () => (await import('./consumer-groups.ts')).kafkaConsumerGroups,
  'kafka-get-offsets': async () => (await import('./get-offsets.ts')).kafkaGetOffsets,
  'kafka-metadata-quorum': async () => (await import('./cluster.ts')).kafkaMetadataQuorum,
  'kafka-server-start': async () => (await import('./server.ts')).kafkaServerStart,
  'kafka-storage': async () => (await import('./server.ts')).kafkaStorage,
  'kafka-topics': async () => (await import('./topics.ts')).kafkaTopics,
  'zookeeper-server-start': async () => (await import('./zookeeper-server.ts')).zookeeperServerStart,
};

/** Kafka's parser takes -topic for --topic. */
function withTwoDashes(script: CommandUnknownOpts, argument: string): string {
  return script.options.some(({ long }) => long === `-${argument}`) ? `-${argument}` : argument;
}

const [name = '', ...args] = process.argv.slice(2);
hideSecretArguments(name);
try {
  const script = await SCRIPTS[name]?.();
  if (!script) throw new RangeError(`"${name}" is none of ${Object.keys(SCRIPTS).join(', ')}`);
  await script.parseAsync(
    args.map((argument) => withTwoDashes(script, argument)),
    { from: 'user' },
  );
} catch (error) {
  // Commander has printed its own message.
  if (error instanceof CommanderError) process.exit(error.exitCode);
  process.stderr.write(`${describeFailure(error)}\n`, () => process.exit(1));
}
