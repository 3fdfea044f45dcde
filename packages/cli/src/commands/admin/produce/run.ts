import { open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import {
  type KafkaClient,
  Producer,
  type ProducerRecord,
  TARGET_BATCH_BYTES,
  throwIfError,
} from '@odradek/client';
import { messageOf, UserError } from '@odradek/platform';
import { ErrorCode } from '@odradek/protocol';
import { closest, distance } from 'fastest-levenshtein';
import { findPartitions, noSuchTopic } from '../common/cluster.ts';
import { notify, plural, report } from '../common/output.ts';
import { splitAssignment } from '../common/usage.ts';
import type { ProduceOptions } from './command.ts';
import { parseJsonLine } from './json-parser.ts';
import { createLineParser } from './line-parser.ts';
import { splitLines } from './lines.ts';
import { readAhead } from './read-ahead.ts';
import { type LineParser, sendLines } from './send-lines.ts';

const FILE_CHUNK_BYTES = 256 * 1024;
/** Keys scatter a chunk over all the partitions, and each costs a request however little it gets. */
const READ_AHEAD_BYTES_PER_PARTITION = 32 * 1024;
const MAX_READ_AHEAD_BYTES = 8 * 1024 * 1024;
const MAX_TYPING_MISTAKES = 2;

export async function run(client: KafkaClient, options: ProduceOptions): Promise<void> {
  const { topic, partition, file } = options;
  const parseLine = chooseParser(options);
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
    const aheadBytes = Math.min(
      TARGET_BATCH_BYTES + partitionCount * READ_AHEAD_BYTES_PER_PARTITION,
      MAX_READ_AHEAD_BYTES,
    );
    await sendLines(producer, splitLines(readAhead(input, aheadBytes)), (line) => {
      const record = parseLine(line);
      return record && place(record, partitionCount, partition);
    });
    await report(options, { topic, records: producer.acknowledgedCount }, []);
  } finally {
    input.destroy();
  }
}

function chooseParser({
  key,
  header = [],
  fromJson,
  property = [],
  readerProperty = [],
}: ProduceOptions): LineParser {
  const parse: LineParser = fromJson ? parseJsonLine : createLineParser([...property, ...readerProperty]);
  if (key === undefined && header.length === 0) return parse;
  const keyBytes = key === undefined ? undefined : Buffer.from(key);
  const headers = header.map((text) => {
    const [name, value] = splitAssignment(text, '--header');
    return { key: name, value: Buffer.from(value) };
  });
  return (line) => {
    const record = parse(line);
    if (keyBytes && record?.key) throw new UserError('it has a key of its own, which --key would replace');
    return (
      record && { ...record, key: keyBytes ?? record.key, headers: [...(record.headers ?? []), ...headers] }
    );
  };
}

/**
 * The topic may have other partitions than the one that the record was read from. A key finds its own home,
 * and records without one stay together, and so in order.
 */
function place(record: ProducerRecord, partitionCount: number, chosen: number | undefined): ProducerRecord {
  if (record.partition === undefined) return record;
  return { ...record, partition: chosen ?? (record.key ? undefined : record.partition % partitionCount) };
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
  const partitionCount = await client.retry(async () => {
    const [topic] = (await client.metadata([name], { allowAutoTopicCreation: !isFound })).topics;
    // Kafka 4 also says "unknown" while it creates the topic, so the answer is believed only after a second or two.
    if (topic?.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION && ++unknownAnswers > 8)
      throw noSuchTopic(name);
    throwIfError(topic, `Topic ${name}`);
    return topic.partitions.length;
  });
  if (!isFound) {
    const created = `Topic ${name} did not exist, and has been created with ${plural(partitionCount, 'partition')}.`;
    const similar = await findSimilarTopic(client, name);
    notify(similar === undefined ? created : `${created} Did you mean ${similar}?`);
  }
  return partitionCount;
}

async function findSimilarTopic(client: KafkaClient, name: string): Promise<string | undefined> {
  const others = (await client.metadata()).topics.flatMap((topic) =>
    topic.name && topic.name !== name ? [topic.name] : [],
  );
  if (others.length === 0) return undefined;
  const nearest = closest(name, others);
  return distance(name, nearest) <= Math.min(MAX_TYPING_MISTAKES, name.length / 2) ? nearest : undefined;
}
