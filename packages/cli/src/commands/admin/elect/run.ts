import { byTopic, type KafkaClient, partitionName, throwIfError, type TopicPartition } from '@odradek/client';
import { ElectionType, ElectLeadersApi, ErrorCode } from '@odradek/protocol';
import {
  ADMIN_TIMEOUT_MS,
  comparePartitions,
  findPartitions,
  partitionsOf,
  sendToController,
} from '../common/cluster.ts';
import { checkNoRepeats, readJsonFile } from '../common/input-file.ts';
import { report, throwIfAnyFailed } from '../common/output.ts';
import { checkFlagsFit, exactlyOne } from '../common/usage.ts';
import type { ElectOptions } from './command.ts';

const ELECTION_TYPES = {
  preferred: ElectionType.PREFERRED,
  unclean: ElectionType.UNCLEAN,
  'start-over': ElectionType.START_OVER,
};

export async function run(client: KafkaClient, options: ElectOptions): Promise<void> {
  checkFlagsFit(options, exactlyOne(options, ['allTopicPartitions', 'topic', 'pathToJsonFile']), {
    partition: ['topic'],
  });
  const partitions = await selectPartitions(client, options);
  const response = await sendToController(client, ElectLeadersApi, {
    electionType: ELECTION_TYPES[options.electionType],
    topicPartitions: partitions && byTopic(partitions, ({ partition }) => partition),
    timeoutMs: ADMIN_TIMEOUT_MS,
  });
  throwIfError(response, 'The election');

  const results = response.replicaElectionResults
    .flatMap(({ topic, partitionResult }) =>
      partitionResult.map((result) => ({ ...result, topic, partition: result.partitionId })),
    )
    .filter(({ errorCode }) => errorCode !== ErrorCode.ELECTION_NOT_NEEDED)
    .sort(comparePartitions);
  const elected = results
    .filter(({ errorCode }) => errorCode === ErrorCode.NONE)
    .map(({ topic, partition }) => ({ topic, partition }));
  const lines = elected.map((partition) => `Elected a leader for ${partitionName(partition)}.`);
  const none =
    options.electionType === 'start-over'
      ? 'No partition is known to have lost its logs. That is known only while all its replicas are running.'
      : 'No election was needed.';
  await report(options, { elected }, results.length > 0 ? lines : [none]);
  throwIfAnyFailed(results.map((result) => ({ ...result, subject: partitionName(result) })));
}

/** Null stands for all. */
async function selectPartitions(
  client: KafkaClient,
  { topic, partition, pathToJsonFile }: ElectOptions,
): Promise<TopicPartition[] | null> {
  if (topic !== undefined) {
    return partition === undefined
      ? partitionsOf(client, [topic])
      : findPartitions(client, [{ topic, partition }]);
  }
  if (pathToJsonFile === undefined) return null;
  const listed = (await readJsonFile(pathToJsonFile))
    .field('partitions')
    .items()
    .map((item) => item.topicPartition());
  checkNoRepeats(listed, pathToJsonFile);
  return findPartitions(client, listed);
}
