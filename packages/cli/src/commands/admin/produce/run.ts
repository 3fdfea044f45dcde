import { open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { type KafkaClient, ProduceError, Producer, throwIfError } from '@odradek/client';
import { messageOf, UserError } from '@odradek/platform';
import { ErrorCode, type RecordInput } from '@odradek/protocol';
import { findPartitions, noSuchTopic } from '../common/cluster.ts';
import { notify, plural, report } from '../common/output.ts';
import type { ProduceOptions } from './command.ts';
import { createLineParser } from './line-parser.ts';
import { splitLines } from './lines.ts';

const FILE_CHUNK_BYTES = 256 * 1024;

export async function run(client: KafkaClient, options: ProduceOptions): Promise<void> {
  const { topic, partition, file } = options;
  const parseLine = createLineParser([...(options.property ?? []), ...(options.readerProperty ?? [])]);
  const input = file === undefined || file === '-' ? process.stdin : await openFile(file);
  try {
    const partitionCount = await findOrCreateTopic(client, topic);
    if (partition !== undefined) await findPartitions(client, [{ topic, partition }]);
    const acks = options.requestRequiredAcks === '1' ? 1 : -1;
    const producer = new Producer(client, partitionCount, {
      topic,
      partition,
      acks,
      compression: options.compressionCodec,
    });
    if (input === process.stdin && process.stdin.isTTY) notify('Each line is a record. End with Ctrl+D.');
    await sendLines(producer, splitLines(input), parseLine);
    await report(options, { topic, records: producer.acknowledgedCount }, []);
  } finally {
    input.destroy();
  }
}

async function openFile(path: string): Promise<Readable> {
  try {
    return (await open(path)).createReadStream({ highWaterMark: FILE_CHUNK_BYTES });
  } catch (error) {
    throw new UserError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

/** Returns its number of partitions. */
async function findOrCreateTopic(client: KafkaClient, name: string): Promise<number> {
  const isFound = (await client.metadata([name])).topics[0]?.errorCode === ErrorCode.NONE;
  let unknownAnswers = 0;
  return client.retry(async () => {
    const [topic] = (await client.metadata([name], { allowAutoTopicCreation: !isFound })).topics;
    // Kafka 4 also says "unknown" while it creates the topic, so the answer is believed only after a second or two.
    if (topic?.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION && ++unknownAnswers > 8)
      throw noSuchTopic(name);
    throwIfError(topic, `Topic ${name}`);
    return topic.partitions.length;
  });
}

async function sendLines(
  producer: Producer,
  chunks: AsyncIterable<Buffer[]>,
  parseLine: (line: Buffer) => RecordInput,
): Promise<void> {
  let linesBefore = 0;
  let records: RecordInput[] = [];
  try {
    for await (const lines of chunks) {
      try {
        for (const line of lines) records.push(parseLine(line));
      } finally {
        // The lines before a bad one are written, wherever the chunk happens to begin.
        await producer.send(records);
      }
      linesBefore += records.length;
      records = [];
    }
  } catch (error) {
    const index = error instanceof ProduceError ? records.indexOf(error.record) : records.length;
    const written = plural(producer.acknowledgedCount, 'record');
    throw new UserError(
      `Stopped at line ${linesBefore + index + 1}, with ${written} acknowledged: ${messageOf(error)}`,
      { cause: error },
    );
  }
}
