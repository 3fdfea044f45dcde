import { type KafkaClient, throwIfError } from '@odradek/client';
import { UserError } from '@odradek/platform';
import { KafkaError } from '@odradek/protocol';
import { integer } from '../commands/admin/common/usage.ts';
import { topics, type TopicsOptions } from '../commands/admin/topics/command.ts';
import { describeTopics, type TopicDescription } from '../commands/admin/topics/describe.ts';
import {
  addPartitions,
  chooseAction,
  createTopic,
  deleteTopics,
  selectTopics,
} from '../commands/admin/topics/operations.ts';
import { withCluster } from './connect.ts';
import { defineScript, ZOOKEEPER_FLAG } from './define.ts';
import { reasonOf } from './failures.ts';
import { type Line, print } from './output.ts';

const COLLISION_WARNING =
  "WARNING: Due to limitations in metric names, topics with a period ('.') or underscore ('_') could collide. " +
  'To avoid issues it is best to use either, but not both.';

export const kafkaTopics = defineScript('kafka-topics', topics.description(), topics)
  .option(...ZOOKEEPER_FLAG)
  .option('--partition-size-limit-per-response <count>', 'has no effect', integer(1))
  .action(async (options) => {
    const action = chooseAction(options);
    try {
      await withCluster(options, (client) => perform(client, action, options));
    } catch (error) {
      if (error instanceof KafkaError || error instanceof UserError)
        await print([`Error while executing topic command : ${reasonOf(error)}`]);
      throw error;
    }
  });

async function perform(
  client: KafkaClient,
  action: ReturnType<typeof chooseAction>,
  options: TopicsOptions,
): Promise<void> {
  if (action === 'create') {
    if (/[._]/.test(options.topic ?? '')) await print([COLLISION_WARNING]);
    return print((await createTopic(client, options)).map((name) => `Created topic ${name}.`));
  }
  const found = await selectTopics(client, { ...options, ifExists: true });
  if (action === 'list') return print(found.length > 0 ? found.map(({ name }) => name) : ['']);
  if (found.length === 0 && options.topic !== undefined && !options.ifExists)
    throw new UserError(`Topic '${options.topic}' does not exist as expected`);
  if (action === 'describe') {
    const descriptions = await describeTopics(
      client,
      found,
      options,
      ({ source }) => source !== 'DEFAULT_CONFIG',
    );
    return print(descriptions.flatMap((description) => format(description, options)));
  }
  for (const result of await (action === 'alter' ? addPartitions : deleteTopics)(client, options))
    throwIfError(result, `Topic ${result.name}`);
}

function format(topic: TopicDescription, options: TopicsOptions): Line[] {
  const configs = Object.entries(topic.configs).map(([key, value]) => `${key}=${value ?? 'null'}`);
  const heading = [
    `Topic: ${topic.name}`,
    `TopicId: ${topic.topicId}`,
    `PartitionCount: ${topic.partitionCount}`,
    `ReplicationFactor: ${topic.replicationFactor}`,
    `Configs: ${configs.join()}`,
  ];
  const partitions = topic.partitions.map(({ partition, leader, replicas, isr, eligibleLeaders }) => [
    '',
    `Topic: ${topic.name}`,
    `Partition: ${partition}`,
    `Leader: ${leader ?? 'none'}`,
    `Replicas: ${replicas.join()}`,
    `Isr: ${isr.join()}`,
    `Elr: ${eligibleLeaders.join()}`,
    'LastKnownElr: ',
  ]);
  if (options.topicsWithOverrides) return [heading];
  const isFiltered =
    options.underReplicatedPartitions ??
    options.unavailablePartitions ??
    options.underMinIsrPartitions ??
    options.atMinIsrPartitions;
  return isFiltered ? partitions : [heading, ...partitions];
}
