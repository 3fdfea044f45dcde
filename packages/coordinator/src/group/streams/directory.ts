// For interactive queries: at which endpoint of the application the state of each partition can be asked for.
import { inputsOf, type ResponseOf, type StreamsGroupHeartbeatApi } from '@odradek/protocol';
import { hashOf } from '../epochs/assignment.ts';
import type { StreamsMember } from './member.ts';
import type { Topology } from './records.ts';
import { listTaskKeys, type TaskKey } from './tasks.ts';

const MAX_EPOCH = 2 ** 31 - 1;

type Entry = NonNullable<ResponseOf<typeof StreamsGroupHeartbeatApi>['partitionsByUserEndpoint']>[number];

export interface Directory {
  readonly entries: readonly Entry[];
  /**
   * A member gives back the last that it saw, and is sent the entries if this is another. It is their hash, and zero
   * for none. A counter would start again with each coordinator, and could then match by chance.
   */
  readonly epoch: number;
}

export function directoryOf(
  members: readonly StreamsMember[],
  { subtopologies }: Topology,
  partitionCountOf: (topic: string) => number | undefined,
): Directory {
  const inputs = new Map(subtopologies.map((each) => [each.subtopologyId, new Set(inputsOf(each))]));
  const partitionsOf = (keys: Iterable<TaskKey>): Entry['activePartitions'] =>
    listTaskKeys(keys)
      .flatMap(({ subtopologyId, partitions }) =>
        Array.from(inputs.get(subtopologyId) ?? [], (topic) => {
          const count = partitionCountOf(topic) ?? 0;
          return { topic, partitions: partitions.filter((partition) => partition < count) };
        }),
      )
      .filter(({ partitions }) => partitions.length > 0);
  const entries = members.flatMap(({ profile: { userEndpoint }, assigned }) =>
    userEndpoint
      ? {
          userEndpoint,
          activePartitions: partitionsOf(assigned.active.keys()),
          standbyPartitions: partitionsOf(assigned.standby),
        }
      : [],
  );
  const hash = hashOf(entries.map((entry) => JSON.stringify(entry)));
  return { entries, epoch: entries.length > 0 ? 1 + (hash % MAX_EPOCH) : 0 };
}
