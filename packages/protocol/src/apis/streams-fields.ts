// What the messages and the records of streams groups have in common.
import { array, int16, int32, int64, string, struct, structs, uint16 } from '../schema/fields.ts';

const keyValues = structs({ key: string, value: string });
/** Zero partitions, or a factor of zero, is left to the broker. */
const internalTopics = structs({
  name: string,
  partitions: int32,
  replicationFactor: int16,
  topicConfigs: keyValues,
});
const indexes = array(int16);

export const STREAMS_FIELDS = {
  keyValues,
  internalTopics,
  endpoint: struct({ host: string, port: uint16 }),
  /** A task is a subtopology's work on one partition number of its inputs. */
  taskIds: structs({ subtopologyId: string, partitions: array(int32) }),
  taskOffsets: structs({ subtopologyId: string, partition: int32, offset: int64 }),
  topology: {
    epoch: int32,
    subtopologies: structs({
      subtopologyId: string,
      sourceTopics: array(string),
      sourceTopicRegex: array(string),
      stateChangelogTopics: internalTopics,
      repartitionSinkTopics: array(string),
      repartitionSourceTopics: internalTopics,
      // Topics that need equally many partitions, by their places in the subtopology's lists.
      copartitionGroups: structs({
        sourceTopics: indexes,
        sourceTopicRegex: indexes,
        repartitionSourceTopics: indexes,
      }),
    }),
  },
};

export const StreamsStatus = {
  STALE_TOPOLOGY: 0,
  MISSING_SOURCE_TOPICS: 1,
  INCORRECTLY_PARTITIONED_TOPICS: 2,
  MISSING_INTERNAL_TOPICS: 3,
  SHUTDOWN_APPLICATION: 4,
  ASSIGNMENT_DELAYED: 5,
  MISSING_CLIENT_TAGS: 6,
} as const;

interface Subtopology {
  readonly sourceTopics: readonly string[];
  readonly repartitionSinkTopics: readonly string[];
  readonly repartitionSourceTopics: readonly { readonly name: string }[];
  readonly stateChangelogTopics: readonly { readonly name: string }[];
}

/** The topics whose partitions its tasks read. */
export function inputsOf({ sourceTopics, repartitionSourceTopics }: Subtopology): string[] {
  return [...sourceTopics, ...repartitionSourceTopics.map(({ name }) => name)];
}

/** Each once. A topology does not name the topics that it only writes its results to. */
export function topicsOfTopology(
  topology: { readonly subtopologies: readonly Subtopology[] | null } | null,
): string[] {
  const names = topology?.subtopologies?.flatMap((each) => [
    ...inputsOf(each),
    ...each.repartitionSinkTopics,
    ...each.stateChangelogTopics.map(({ name }) => name),
  ]);
  return [...new Set(names)];
}
