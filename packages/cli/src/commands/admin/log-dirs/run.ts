import type { KafkaClient } from '@odradek/client';
import { liveBrokerIds, partitionsOf } from '../common/cluster.ts';
import { describeLogDirectories, type LogDirectory } from '../common/log-dirs.ts';
import { paragraphs, plural, report, table } from '../common/output.ts';
import type { LogDirsOptions } from './command.ts';

export async function run(client: KafkaClient, options: LogDirsOptions): Promise<void> {
  const { brokerList, topicList } = options;
  // A misspelt topic is an error, not an empty report.
  if (topicList) await partitionsOf(client, topicList);
  const brokerIds = await liveBrokerIds(client, brokerList);
  const directories = (await Promise.all(brokerIds.map((id) => describeLogDirectories(client, id))))
    .flat()
    .map((directory) => ({
      ...directory,
      replicas: directory.replicas.filter(({ topic }) => topicList?.includes(topic) ?? true),
    }));
  await report(options, directories, paragraphs(directories.map(format)));
}

function format({ broker, path, error, usableBytes, replicas }: LogDirectory): string[] {
  const space = usableBytes === null ? '' : `, ${(usableBytes / 2 ** 30).toFixed(1)} GiB free`;
  return [
    `Broker ${broker}, ${path}: ${error ? `offline (${error})` : plural(replicas.length, 'replica') + space}`,
    ...table(replicas, {
      TOPIC: ({ topic }) => topic,
      PARTITION: ({ partition }) => partition,
      BYTES: ({ sizeBytes }) => sizeBytes,
      'OFFSET-LAG': ({ offsetLag }) => offsetLag,
      FUTURE: ({ isFuture }) => (isFuture ? 'yes' : undefined),
    }).map((line) => `  ${line}`),
  ];
}
