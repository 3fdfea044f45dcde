import type { KafkaClient } from '@odradek/client';
import { ErrorCode } from '@odradek/protocol';
import { paragraphs, plural, report, throwIfAnyFailed } from '../common/output.ts';
import type { TopicsOptions } from './command.ts';
import { describeTopics, formatTopic } from './describe.ts';
import { addPartitions, chooseAction, createTopic, deleteTopics, selectTopics } from './operations.ts';

export async function run(client: KafkaClient, options: TopicsOptions): Promise<void> {
  const action = chooseAction(options);
  if (action === 'alter' || action === 'delete') return change(client, action, options);
  if (action === 'create') {
    const created = await createTopic(client, options);
    return report(
      options,
      { created },
      created.map((name) => `Created topic ${name}.`),
    );
  }
  const topics = await selectTopics(client, options);
  if (action === 'describe') {
    const descriptions = await describeTopics(client, topics, options, ({ isOverride }) => isOverride);
    return report(options, descriptions, paragraphs(descriptions.map(formatTopic)));
  }
  const names = topics.map(({ name }) => name);
  return report(options, names, names);
}

async function change(
  client: KafkaClient,
  action: 'alter' | 'delete',
  options: TopicsOptions,
): Promise<void> {
  const results = await (action === 'alter' ? addPartitions : deleteTopics)(client, options);
  const names = results
    .filter(({ errorCode }) => errorCode === ErrorCode.NONE)
    .map(({ name }) => name)
    .sort();
  const size = plural(options.partitions ?? 0, 'partition');
  await report(
    options,
    action === 'alter' ? { altered: names } : { deleted: names },
    names.map((name) => (action === 'alter' ? `Topic ${name} now has ${size}.` : `Deleted topic ${name}.`)),
  );
  throwIfAnyFailed(
    results.map((result) => ({ ...result, subject: `Cannot ${action} topic ${result.name}` })),
  );
}
