import type { PartitionState } from '@odradek/metadata';
import { ListPartitionReassignmentsApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';

const isMoving = (state: PartitionState): boolean =>
  state.addingReplicas.length + state.removingReplicas.length > 0;

export const listPartitionReassignments = defineHandler({
  api: ListPartitionReassignmentsApi,
  authorization: [{ needs: 'Describe', on: 'Cluster' }],
  handle({ topics }, { broker: { metadataCache } }) {
    const listed = new Set<PartitionState>();
    const asked = topics?.map(({ name, partitionIndexes }) => ({
      name,
      partitions: partitionIndexes
        .flatMap((index) => metadataCache.topic(name)?.partitions[index] ?? [])
        .filter((state) => !listed.has(state) && listed.add(state)),
    })) ?? [...metadataCache.topics()];
    const moves = asked.map(({ name, partitions }) => ({
      name,
      partitions: partitions.filter(isMoving).map((state) => ({ ...state, partitionIndex: state.partition })),
    }));
    return { errorMessage: null, topics: moves.filter(({ partitions }) => partitions.length > 0) };
  },
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
