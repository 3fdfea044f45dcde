import {
  type Group,
  groupFor,
  type KafkaClient,
  offsetsAt,
  offsetsByName,
  partitionName,
  type PartitionOffset,
  type TopicPartition,
} from '@odradek/client';
import { nodeClock, UserError } from '@odradek/platform';
import { ListOffsetsTimestamp } from '@odradek/protocol';
import { comparePartitions, findPartitions, partitionsOf } from '../common/cluster.ts';
import { mapInFlight } from '../common/in-flight.ts';
import { notify, report, table } from '../common/output.ts';
import { commaList, exactlyOne, UsageError } from '../common/usage.ts';
import type { GroupsOptions } from './command.ts';

export const RESET_TARGETS = [
  'toEarliest',
  'toLatest',
  'toCurrent',
  'toOffset',
  'shiftBy',
  'toDatetime',
  'byDuration',
] as const;

interface Reset extends PartitionOffset {
  readonly group: string;
  readonly previousOffset: number | null;
}

/** Returns the new offsets, which it stores only with --execute. */
export async function resetOffsets(
  client: KafkaClient,
  groups: readonly Group[],
  options: GroupsOptions,
): Promise<Reset[]> {
  exactlyOne(options, RESET_TARGETS);
  exactlyOne(options, ['topic', 'allTopics']);
  if (options.dryRun && options.execute) throw new UsageError('--dry-run cannot be used with --execute');

  // Every group is checked before any is changed.
  const plans = await mapInFlight(groups, async (asked) => {
    const description = await asked.describe();
    if (description.members.length > 0)
      throw new UserError(
        `Group ${asked.id} is ${description.groupState}. Stop its consumers before a reset`,
      );
    const group = groupFor(client, description, asked.brokerId);
    return { group, resets: await planReset(client, group, options) };
  });
  if (options.execute) for (const { group, resets } of plans) await group.commit(resets);
  return plans.flatMap(({ resets }) => resets);
}

export async function printResets(offsets: readonly Reset[], options: GroupsOptions): Promise<void> {
  const lines = table(offsets, {
    GROUP: ({ group }) => group,
    TOPIC: ({ topic }) => topic,
    PARTITION: ({ partition }) => partition,
    'OLD-OFFSET': ({ previousOffset }) => previousOffset,
    'NEW-OFFSET': ({ offset }) => offset,
  });
  await report(options, { executed: options.execute ?? false, offsets }, lines);
  if (!options.execute && !options.dryRun)
    notify('Nothing was changed. Add --execute to store these offsets.');
}

/** Each selector is `topic` or `topic:0,1,2`. */
export async function selectPartitions(
  client: KafkaClient,
  selectors: readonly string[],
): Promise<TopicPartition[]> {
  const selected = new Map<string, TopicPartition>();
  for (const selector of selectors) {
    const [, topic, numbers] = /^([^:]+)(?::(\s*\d+\s*(?:,\s*\d+\s*)*))?$/.exec(selector) ?? [];
    if (!topic)
      throw new UsageError(
        `--topic takes a name, or a name and partitions as in orders:0,1, not "${selector}"`,
      );
    const partitions = numbers
      ? await findPartitions(
          client,
          commaList(numbers).map((number) => ({ topic, partition: Number(number) })),
        )
      : await partitionsOf(client, [topic]);
    for (const partition of partitions) selected.set(partitionName(partition), partition);
  }
  return [...selected.values()];
}

async function planReset(client: KafkaClient, group: Group, options: GroupsOptions): Promise<Reset[]> {
  const committed = await group.committedOffsets();
  const partitions = options.topic
    ? await selectPartitions(client, options.topic)
    : await findPartitions(client, committed);
  if (partitions.length === 0 && !options.allGroups)
    throw new UserError(`Group ${group.id} has no offsets: name a --topic`);

  const timeMs =
    options.byDuration === undefined
      ? options.toDatetime
      : Math.max(nodeClock.nowMs() - options.byDuration, 0);
  const atTime = offsetsByName(timeMs === undefined ? [] : await offsetsAt(client, partitions, timeMs));
  const starts = offsetsByName(await offsetsAt(client, partitions, ListOffsetsTimestamp.EARLIEST));
  const ends = await offsetsAt(client, partitions, ListOffsetsTimestamp.LATEST);
  const current = offsetsByName(committed);

  return ends.sort(comparePartitions).map((end) => {
    const name = partitionName(end);
    const previousOffset = current.get(name) ?? null;
    if (options.shiftBy !== undefined && previousOffset === null) {
      throw new UserError(`Group ${group.id} has no offset for ${name} to shift`);
    }
    const wanted = wantedOffset(options, previousOffset, atTime.get(name) ?? -1);
    return {
      group: group.id,
      ...end,
      previousOffset,
      offset: Math.min(Math.max(wanted, starts.get(name) ?? 0), end.offset),
    };
  });
}

/** Before it is brought within the log. A time after the last record, or no offset at all, means the end. */
function wantedOffset(options: GroupsOptions, previousOffset: number | null, offsetAtTime: number): number {
  if (options.toEarliest) return 0;
  if (options.toOffset !== undefined) return options.toOffset;
  if (options.toCurrent || options.shiftBy !== undefined)
    return (previousOffset ?? Infinity) + (options.shiftBy ?? 0);
  return offsetAtTime >= 0 ? offsetAtTime : Infinity;
}
