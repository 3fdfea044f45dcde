// Readers of one log that each cluster keeps on two of its brokers. The third is the follower that catches up.
import assert from 'node:assert/strict';
import { throwIfError } from '@odradek/client';
import { AlterPartitionReassignmentsApi } from '@odradek/protocol';
import { franzGo } from '../clients/franz-go.ts';
import { javaConsumer } from '../clients/kafka-tools.ts';
import { librdkafkaConsumer } from '../clients/librdkafka.ts';
import type { Client, Load } from '../clients/load.ts';
import type { Stage } from '../stage.ts';
import { touchPages } from '../touch-pages.ts';
import { PARTITIONS, storedBytes } from '../traffic.ts';
import { costOf, type Measure, warm } from '../workload.ts';

const TOPIC = 'old';
const RECORDS = 2_000_000;
const [FIRST_ID, SECOND_ID, FOLLOWER_ID] = [1, 2, 3];
const HOLDERS = Array.from({ length: PARTITIONS }, (_, partition) =>
  partition % 2 === 0 ? [FIRST_ID, SECOND_ID] : [SECOND_ID, FIRST_ID],
);

async function oldLog(stage: Stage): Promise<Load> {
  const load = { topic: TOPIC, count: stage.scaled(RECORDS) };
  if (!(await stage.topicNames()).includes(TOPIC)) {
    await stage.createTopic(TOPIC, HOLDERS);
    await franzGo('produce', { spreadOver: PARTITIONS })(stage, load);
  }
  return load;
}

export async function dropOldLog(stage: Stage): Promise<void> {
  if ((await stage.topicNames()).includes(TOPIC)) await stage.deleteTopic(TOPIC);
}

function read(client: Client): Measure {
  return async (stage) => {
    const load = await oldLog(stage);
    return costOf(stage, load.count, () => client(stage, load));
  };
}

async function reassign(stage: Stage, addedIds: readonly number[]): Promise<void> {
  const partitions = HOLDERS.map((ids, partitionIndex) => ({
    partitionIndex,
    replicas: [...ids, ...addedIds],
  }));
  const response = await stage.admin(AlterPartitionReassignmentsApi, {
    topics: [{ name: TOPIC, partitions }],
  });
  for (const outcome of [response, ...response.responses.flatMap((each) => each.partitions)])
    throwIfError(outcome, TOPIC);
}

/** A restarted follower would be cold, so this one gets new replicas. The clock starts with its first bytes. */
const catchUp: Measure = async (stage) => {
  const { count } = await oldLog(stage);
  const totalBytes = await storedBytes(stage, FIRST_ID, TOPIC);
  const copiedBytes = () => storedBytes(stage, FOLLOWER_ID, TOPIC);
  touchPages(stage.rig.directory, totalBytes);
  const cost = await costOf(stage, count, async () => {
    let lastEmptyMs = performance.now();
    await reassign(stage, [FOLLOWER_ID]);
    await stage.until(
      'the follower to catch up',
      async () => {
        const askedMs = performance.now();
        const bytes = await copiedBytes();
        if (bytes === 0) lastEmptyMs = askedMs;
        return bytes >= totalBytes;
      },
      20,
    );
    return (performance.now() - lastEmptyMs) / 1000;
  });
  await stage.untilPartitions([TOPIC], 'full ISRs', ({ isrNodes }) => isrNodes.includes(FOLLOWER_ID));
  assert.equal(await copiedBytes(), totalBytes);
  await reassign(stage, []);
  await stage.until('the follower to drop its replicas', async () => (await copiedBytes()) === 0);
  return cost;
};

export const oldLogReaders = [
  { name: 'read-java', title: 'Read an old log, Java', measure: read(javaConsumer) },
  { name: 'read-librdkafka', title: 'Read an old log, librdkafka', measure: read(librdkafkaConsumer) },
  { name: 'read-franz-go', title: 'Read an old log, franz-go', measure: read(franzGo('consume')) },
  {
    name: 'tls-consume',
    title: 'Read an old log over TLS, franz-go',
    atLeast: 1.2,
    measure: read(franzGo('consume', { usesTls: true })),
  },
  { name: 'catch-up', title: 'A follower catches up', measure: catchUp },
].map((workload) => warm({ atLeast: 1, ...workload }));
