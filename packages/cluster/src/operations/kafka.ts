// What a test does with Kafka itself. The client and the protocol are loaded at the first use.
import { UserError } from '@odradek/platform';
import { topicOptions } from '../options.ts';
import {
  about,
  anyText,
  choice,
  dictionary,
  either,
  fields,
  flag,
  integer,
  list,
  long,
  nullable,
  optional,
  text,
} from '../schema.ts';
import { brokerDescription, brokerId, operation, timeoutMs } from './operation.ts';

const data = nullable(anyText());
const headers = about(
  dictionary(either([data, list(data)], 'a string, null, or an array of those')),
  'Values by name. A name that is repeated has an array.',
);
const encoding = optional(
  choice(['text', 'base64']),
  "Of keys, values and headers' values. Default: `text`, as UTF-8.",
);
const partition = integer(0);

const groupStatus = fields({
  state: about(anyText(), "Kafka's name for it. A group that does not exist is `Dead`."),
  members: list(
    fields({
      memberId: anyText(),
      groupInstanceId: nullable(anyText()),
      clientId: anyText(),
      host: anyText(),
      partitions: list(fields({ topic: anyText(), partition })),
      tasks: optional(fields({ active: list(anyText()), standby: list(anyText()) }), 'In a streams group.'),
    }),
  ),
  lag: about(nullable(long()), 'Null if the group has no partitions, or one is offline.'),
  offsets: list(
    fields({
      topic: anyText(),
      partition,
      committedOffset: nullable(long()),
      endOffset: nullable(long()),
      lag: nullable(long()),
    }),
  ),
});

export const KAFKA_OPERATIONS = {
  createTopic: operation({
    summary: 'Creates a topic, and waits until the running brokers know of it.',
    input: topicOptions,
    output: fields({ name: anyText() }),
    async run({ watcher, timeoutMs }, topic) {
      await watcher.controller(timeoutMs);
      const [existing] = await (
        await watcher.bestInformed()
      )
        .running()
        .call('createTopics', [topic], timeoutMs);
      if (existing !== undefined) throw new UserError(`Topic ${existing} exists already.`);
      await watcher.waitForSpread(timeoutMs);
      return { name: topic.name };
    },
  }),
  produce: operation({
    summary: 'Writes records with acks=all, each once, and says where they went.',
    input: fields({
      topic: text(),
      records: list(
        fields({
          key: optional(data),
          value: optional(data, 'Null or absent for a tombstone.'),
          headers: optional(headers),
          partition: optional(partition, "Default: the key's, as in Java. Records with no key share one."),
          timestamp: optional(long(), 'In milliseconds since 1970. Default: now.'),
        }),
      ),
      encoding,
      timeoutMs,
    }),
    output: fields({ records: about(list(fields({ partition, offset: long() })), 'In the order given.') }),
    run: async (cluster, input) => (await import('../kafka/records.ts')).produce(cluster, input),
  }),
  records: operation({
    summary: "Reads a topic's records, by partition and then by offset.",
    input: fields({
      topic: text(),
      partition: optional(partition, 'Default: all.'),
      fromOffset: optional(long(), "In each partition. Default: the log's start."),
      count: optional(integer(0), 'Waits until there are at least this many.'),
      limit: optional(integer(1), 'Gives at most this many.'),
      isolationLevel: optional(
        choice(['read_uncommitted', 'read_committed']),
        'Default: `read_uncommitted`.',
      ),
      encoding,
      timeoutMs,
    }),
    output: fields({
      records: list(
        fields({ partition, offset: long(), timestamp: long(-1), key: data, value: data, headers }),
      ),
    }),
    run: async (cluster, input) => (await import('../kafka/records.ts')).readRecords(cluster, input),
  }),
  moveLeader: operation({
    summary: "Hands a partition's leadership to another replica, where it stays, and gives that broker.",
    input: fields({
      topic: text(),
      partition,
      to: optional(brokerId, 'The broker. Default: the next replica that is in sync.'),
      timeoutMs,
    }),
    output: brokerDescription,
    run: async (cluster, input) =>
      cluster.broker(await (await import('../kafka/topics.ts')).moveLeader(cluster, input)).describe(),
  }),
  coordinator: operation({
    summary: 'Waits until a running broker coordinates a group or a transactional id, and gives it.',
    input: fields({ group: optional(text()), transactionalId: optional(text()), timeoutMs }),
    output: brokerDescription,
    run: async (cluster, input) =>
      cluster.broker(await (await import('../kafka/groups.ts')).findCoordinator(cluster, input)).describe(),
  }),
  waitForGroup: operation({
    summary: 'Waits until a group meets all the conditions given, or is stable, and describes it.',
    input: fields({
      group: text(),
      stable: optional(
        flag(),
        'It has members, and no rebalance is under way. In a share group, each has a partition.',
      ),
      members: optional(integer(0), 'It has exactly this many.'),
      lag: optional(long(), 'At most this many records lie beyond its committed offsets.'),
      timeoutMs,
    }),
    output: groupStatus,
    run: async (cluster, input) => (await import('../kafka/groups.ts')).waitForGroup(cluster, input),
  }),
  rebalance: operation({
    summary: 'Begins a rebalance of a group.',
    input: fields({ group: text(), timeoutMs }),
    run: async (cluster, input) => (await import('../kafka/groups.ts')).rebalance(cluster, input),
  }),
};
