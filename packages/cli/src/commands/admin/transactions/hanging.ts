import { type KafkaClient, partitionName, throwIfError, type TopicPartition } from '@odradek/client';
import { TRANSACTION_STATE_TOPIC } from '@odradek/metadata';
import { UserError } from '@odradek/platform';
import { WriteTxnMarkersApi } from '@odradek/protocol';
import { mapInFlight } from '../common/in-flight.ts';
import { describeTransaction, listTransactions } from './coordinators.ts';
import { describeProducers, type PartitionProducer } from './producers.ts';

/**
 * A transaction hangs if it is open in a partition that its coordinator does not list. It must be open both before
 * and after the coordinator is asked, or it may simply have ended meanwhile.
 */
export async function findHanging(
  client: KafkaClient,
  partitions: readonly TopicPartition[],
): Promise<PartitionProducer[]> {
  const open = (await describeProducers(client, partitions)).filter(
    (each) => each.transactionStartOffset !== null,
  );
  if (open.length === 0) return [];
  await requireAllCoordinators(client);
  const producerIdFilters = [...new Set(open.map(({ producerId }) => producerId))];
  const known = new Set<string>();
  const listed = await listTransactions(client, { producerIdFilters });
  for (const transaction of await mapInFlight(listed, (it) =>
    describeTransaction(client, it.transactionalId),
  )) {
    for (const each of transaction?.partitions ?? [])
      known.add(`${transaction?.producerId} ${partitionName(each)}`);
  }
  const suspects = open.filter((each) => !known.has(`${each.producerId} ${partitionName(each)}`));
  if (suspects.length === 0) return [];
  const startOf = (each: PartitionProducer): string =>
    `${partitionName(each)} ${each.transactionStartOffset}`;
  const stillOpen = new Set((await describeProducers(client, suspects)).map(startOf));
  return suspects.filter((each) => stillOpen.has(startOf(each)));
}

/** Refuses one that its coordinator knows: it might yet commit in the other partitions. */
export async function abortHanging(
  client: KafkaClient,
  target: TopicPartition,
  startOffset: number,
): Promise<PartitionProducer> {
  const subject = partitionName(target);
  const hanging = (await findHanging(client, [target])).find(
    (each) => each.transactionStartOffset === startOffset,
  );
  if (!hanging) {
    throw new UserError(
      `No hanging transaction begins at offset ${startOffset} of ${subject}. ` +
        'One that its coordinator knows ends at its timeout, or when its producer restarts',
    );
  }
  const { leader, producerId, producerEpoch } = hanging;
  const marker = {
    producerId,
    producerEpoch,
    transactionResult: false,
    topics: [{ name: target.topic, partitionIndexes: [target.partition] }],
    coordinatorEpoch: Math.max(hanging.coordinatorEpoch, 0),
  };
  const response = await client.send(leader, WriteTxnMarkersApi, { markers: [marker] });
  throwIfError(response.markers[0]?.topics[0]?.partitions[0], subject);
  return hanging;
}

/** The transactions of a coordinator that is down would all seem to hang. */
async function requireAllCoordinators(client: KafkaClient): Promise<void> {
  const [topic] = (await client.metadata([TRANSACTION_STATE_TOPIC])).topics;
  const offline = topic?.partitions.find(({ leaderId }) => leaderId < 0);
  if (!offline) return;
  throw new UserError(
    `${TRANSACTION_STATE_TOPIC}-${offline.partitionIndex} has no leader, so its transactions cannot be told from hanging ones`,
  );
}
