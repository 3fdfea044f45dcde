// What a topology comes to, given the topics that exist: how many partitions its internal topics need, and its tasks.
import assert from 'node:assert/strict';
import { ErrorCode, inputsOf, KafkaError, StreamsStatus } from '@odradek/protocol';
import type { Subtopology, Topology } from './records.ts';

/** An assignment takes time in proportion to the tasks times the members. */
export const MAX_TASKS = 20_000;
const MAX_TOPICS_IN_STATUS = 3;

export type InternalTopic = Subtopology['stateChangelogTopics'][number];
/** Undefined for a topic that does not exist. */
type PartitionCounts = (topic: string) => number | undefined;

export interface Status {
  readonly statusCode: number;
  readonly statusDetail: string;
}

export interface Plan {
  /** Why there can be no tasks yet. */
  readonly obstacle?: Status;
  /** By subtopology. Empty while there is an obstacle. */
  readonly taskCounts: ReadonlyMap<string, number>;
  /** The internal topics that are to be created, with their partition counts filled in. */
  readonly missingTopics: readonly InternalTopic[];
}

class Misfit extends Error {}

/** The topology must have passed `checkTopology`. */
export function planTopology({ subtopologies }: Topology, existing: PartitionCounts): Plan {
  const absent = subtopologies.flatMap(({ sourceTopics }) => sourceTopics).filter((name) => !existing(name));
  if (absent.length > 0)
    return blocked(
      StreamsStatus.MISSING_SOURCE_TOPICS,
      `These source topics do not exist: ${someOf(absent)}`,
    );
  try {
    return planTasks(subtopologies, existing);
  } catch (error) {
    if (error instanceof Misfit) return blocked(StreamsStatus.INCORRECTLY_PARTITIONED_TOPICS, error.message);
    throw error;
  }
}

function planTasks(subtopologies: readonly Subtopology[], existing: PartitionCounts): Plan {
  const wanted = sizeRepartitionTopics(subtopologies, existing);
  const countOf = (name: string): number =>
    existing(name) ?? wanted.get(name) ?? assert.fail(`${name} has a size`);
  copartition(subtopologies, wanted, countOf);
  const taskCounts = new Map<string, number>();
  const internalTopics = new Map<string, InternalTopic>();
  for (const subtopology of subtopologies) {
    const taskCount = largest(inputsOf(subtopology).map(countOf));
    taskCounts.set(subtopology.subtopologyId, taskCount);
    for (const topic of subtopology.repartitionSourceTopics)
      internalTopics.set(topic.name, { ...topic, partitions: wanted.get(topic.name) ?? 0 });
    for (const topic of subtopology.stateChangelogTopics)
      internalTopics.set(topic.name, { ...topic, partitions: taskCount });
  }
  const total = [...taskCounts.values()].reduce((sum, count) => sum + count, 0);
  if (total > MAX_TASKS)
    throw new Misfit(`The topics make ${total} tasks, and a group may have ${MAX_TASKS}`);
  for (const { name, partitions } of internalTopics.values()) {
    const found = existing(name) ?? partitions;
    if (found !== partitions)
      throw new Misfit(`The internal topic ${name} has ${found} partitions, and needs ${partitions}`);
  }
  const missingTopics = [...internalTopics.values()].filter(({ name }) => !existing(name));
  if (missingTopics.length === 0) return { taskCounts, missingTopics };
  const detail = `These internal topics do not exist: ${someOf(missingTopics.map(({ name }) => name))}`;
  return { ...blocked(StreamsStatus.MISSING_INTERNAL_TOPICS, detail), missingTopics };
}

/**
 * Unless the application has fixed its size, a repartition topic is as large as the largest input of its writer.
 * Throws STREAMS_INVALID_TOPOLOGY if that leaves one with no size, which does not depend on the sources' sizes.
 */
export function sizeRepartitionTopics(
  subtopologies: readonly Subtopology[],
  existing: PartitionCounts,
): Map<string, number> {
  const sizes = fixedSizes(subtopologies);
  for (let waiting = subtopologies; waiting.length > 0;) {
    const unsized = waiting.filter(({ sourceTopics, repartitionSourceTopics, repartitionSinkTopics }) => {
      const size = largest([
        ...sourceTopics.map(existing),
        ...repartitionSourceTopics.map(({ name }) => sizes.get(name)),
      ]);
      for (const name of size > 0 ? repartitionSinkTopics : []) if (!sizes.has(name)) sizes.set(name, size);
      return size === 0;
    });
    if (unsized.length === waiting.length) break;
    waiting = unsized;
  }
  const unknown = subtopologies
    .flatMap((each) => each.repartitionSourceTopics)
    .find(({ name }) => !sizes.has(name));
  if (!unknown) return sizes;
  throw new KafkaError(
    ErrorCode.STREAMS_INVALID_TOPOLOGY,
    `No source topic leads to the repartition topic ${unknown.name}.`,
  );
}

/** Topics that are joined must agree in size. A repartition topic gives way, unless its size is fixed. */
function copartition(
  subtopologies: readonly Subtopology[],
  wanted: Map<string, number>,
  countOf: (name: string) => number,
): void {
  const fixed = fixedSizes(subtopologies);
  const oneOfEachFixedSize = [...new Map(Array.from(fixed.keys(), (name) => [countOf(name), name])).values()];
  for (const { copartitionGroups, sourceTopics, repartitionSourceTopics } of subtopologies) {
    for (const group of copartitionGroups) {
      const sources = group.sourceTopics.flatMap((index) => sourceTopics[index] ?? []);
      const repartitions = group.repartitionSourceTopics.flatMap(
        (index) => repartitionSourceTopics[index]?.name ?? [],
      );
      if (sources.length + repartitions.length === 0) continue;
      // With no source among them, Kafka takes the size from all fixed topics, even those that are not in this join.
      const deciding =
        sources.length > 0
          ? [...sources, ...repartitions.filter((name) => fixed.has(name))]
          : oneOfEachFixedSize;
      if (new Set(deciding.map(countOf)).size > 1) {
        const sizes = deciding.map((name) => `${name} (${countOf(name)})`);
        throw new Misfit(`These topics need equally many partitions: ${someOf(sizes)}`);
      }
      const size = largest((deciding.length > 0 ? deciding : repartitions).map(countOf));
      for (const name of repartitions) if (!fixed.has(name)) wanted.set(name, size);
    }
  }
}

function fixedSizes(subtopologies: readonly Subtopology[]): Map<string, number> {
  const topics = subtopologies.flatMap(({ repartitionSourceTopics }) => repartitionSourceTopics);
  return new Map(
    topics.filter(({ partitions }) => partitions > 0).map(({ name, partitions }) => [name, partitions]),
  );
}

function largest(counts: readonly (number | undefined)[]): number {
  return counts.reduce((most: number, count = 0) => Math.max(most, count), 0);
}

function blocked(statusCode: number, statusDetail: string): Plan {
  return { obstacle: { statusCode, statusDetail }, taskCounts: new Map(), missingTopics: [] };
}

export function someOf(texts: readonly string[]): string {
  const all = [...new Set(texts)].sort();
  const others = all.length - MAX_TOPICS_IN_STATUS;
  return all.slice(0, MAX_TOPICS_IN_STATUS).join(', ') + (others > 0 ? ` and ${others} more` : '');
}
