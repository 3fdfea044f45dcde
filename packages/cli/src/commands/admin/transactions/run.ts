import { type KafkaClient, partitionName, type TopicPartition } from '@odradek/client';
import { findPartitions, partitionsOf, topicsOf } from '../common/cluster.ts';
import { report, table, throwProblems } from '../common/output.ts';
import { checkFlagsFit, exactlyOne, required, UsageError } from '../common/usage.ts';
import type { TransactionsOptions } from './command.ts';
import { describeTransaction, listTransactions } from './coordinators.ts';
import { abortHanging, findHanging } from './hanging.ts';
import { describeProducers, type PartitionProducer } from './producers.ts';

const STATES = ['Empty', 'Ongoing', 'PrepareCommit', 'PrepareAbort', 'CompleteCommit', 'CompleteAbort'];
const ACTIONS_ON_PARTITIONS = ['describeProducers', 'findHanging', 'abort'] as const;

export async function run(client: KafkaClient, options: TransactionsOptions): Promise<void> {
  const action = exactlyOne(options, ['list', 'describe', ...ACTIONS_ON_PARTITIONS]);
  checkFlagsFit(options, action, {
    state: ['list'],
    durationFilter: ['list'],
    transactionalIdPattern: ['list'],
    transactionalId: ['describe'],
    topic: ACTIONS_ON_PARTITIONS,
    partition: ACTIONS_ON_PARTITIONS,
    startOffset: ['abort'],
  });
  if (options.partition !== undefined) required(options, 'topic', 'partition');
  switch (action) {
    case 'list':
      return printList(client, options);
    case 'describe':
      return printDescriptions(client, required(options, 'transactionalId', action), options);
    case 'describeProducers': {
      required(options, 'topic', action);
      const producers = await describeProducers(client, await selectPartitions(client, options));
      return report(options, producers, producerTable(producers));
    }
    case 'findHanging': {
      const hanging = await findHanging(client, await selectPartitions(client, options));
      return report(
        options,
        hanging,
        hanging.length > 0 ? producerTable(hanging) : ['No transaction hangs.'],
      );
    }
    case 'abort':
      return abort(client, options);
  }
}

async function printList(client: KafkaClient, options: TransactionsOptions): Promise<void> {
  const { state, durationFilter, transactionalIdPattern } = options;
  const filters = { stateFilters: state?.map(parseState), durationFilter, transactionalIdPattern };
  // With no broker in reach, this fails at once, where the listing would retry.
  await client.metadata([]);
  const transactions = await listTransactions(client, filters);
  const lines = table(transactions, {
    'TRANSACTIONAL-ID': ({ transactionalId }) => transactionalId,
    COORDINATOR: ({ coordinator }) => coordinator,
    'PRODUCER-ID': ({ producerId }) => producerId,
    STATE: ({ state }) => state,
  });
  await report(options, transactions, lines);
}

async function printDescriptions(
  client: KafkaClient,
  wanted: string[],
  options: TransactionsOptions,
): Promise<void> {
  await client.metadata([]);
  const ids = [...new Set(wanted)];
  const answers = await Promise.all(ids.map((id) => describeTransaction(client, id)));
  const transactions = answers.filter((answer) => answer !== undefined);
  const lines = table(transactions, {
    'TRANSACTIONAL-ID': ({ transactionalId }) => transactionalId,
    STATE: ({ state }) => state,
    'PRODUCER-ID': ({ producerId }) => producerId,
    EPOCH: ({ producerEpoch }) => producerEpoch,
    'TIMEOUT-MS': ({ timeoutMs }) => timeoutMs,
    STARTED: ({ startTimestampMs }) => formatTime(startTimestampMs),
    PARTITIONS: ({ partitions }) => partitions.map(partitionName),
  });
  await report(options, transactions, lines);
  throwProblems(
    ids.filter((_, index) => !answers[index]).map((id) => `Transactional id ${id} does not exist`),
  );
}

async function abort(client: KafkaClient, options: TransactionsOptions): Promise<void> {
  const target = {
    topic: required(options, 'topic', 'abort'),
    partition: required(options, 'partition', 'abort'),
  };
  const startOffset = required(options, 'startOffset', 'abort');
  await client.metadata([]);
  const aborted = await abortHanging(client, target, startOffset);
  await report(options, aborted, [
    `Aborted the transaction of producer ${aborted.producerId} at offset ${startOffset} of ${partitionName(target)}.`,
  ]);
}

async function selectPartitions(
  client: KafkaClient,
  { topic, partition }: TransactionsOptions,
): Promise<TopicPartition[]> {
  if (topic === undefined) return topicsOf(await client.metadata()).flatMap(({ partitions }) => partitions);
  return partition === undefined
    ? partitionsOf(client, [topic])
    : findPartitions(client, [{ topic, partition }]);
}

function producerTable(producers: readonly PartitionProducer[]): string[] {
  return table(producers, {
    TOPIC: ({ topic }) => topic,
    PARTITION: ({ partition }) => partition,
    'PRODUCER-ID': ({ producerId }) => producerId,
    EPOCH: ({ producerEpoch }) => producerEpoch,
    'COORDINATOR-EPOCH': ({ coordinatorEpoch }) => coordinatorEpoch,
    'LAST-SEQUENCE': ({ lastSequence }) => lastSequence,
    'LAST-WRITE': ({ lastTimestampMs }) => formatTime(lastTimestampMs),
    'START-OFFSET': ({ transactionStartOffset }) => transactionStartOffset,
  });
}

/** A producer may choose a timestamp that no date can hold. */
function formatTime(timestampMs: number | null): string | number | null {
  const date = new Date(timestampMs ?? NaN);
  return Number.isNaN(date.getTime()) ? timestampMs : date.toISOString();
}

function parseState(text: string): string {
  const state = STATES.find((name) => name.toLowerCase() === text.toLowerCase().replaceAll('_', ''));
  if (!state) throw new UsageError(`"${text}" is not a state. These are: ${STATES.join(', ')}`);
  return state;
}
