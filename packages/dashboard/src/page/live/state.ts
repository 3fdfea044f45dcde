import type { ClusterView, Failover, LoadSample, PartitionView, ServerMessage } from '../../messages.ts';

export const PLOT_SPAN_MS = 60_000;

/** All that the server has pushed. It outlasts the connection, so that the last known state stays in view. */
export interface PageState {
  readonly isConnected: boolean;
  /** The connection is open, but nothing comes, as when the server is suspended. */
  readonly isSilent: boolean;
  readonly cluster: ClusterView | null;
  /** In the order in which they are listed. */
  readonly partitions: ReadonlyMap<string, PartitionView>;
  readonly failovers: readonly Failover[];
  readonly samples: readonly LoadSample[];
}

export const INITIAL_STATE: PageState = {
  isConnected: false,
  isSilent: false,
  cluster: null,
  partitions: new Map(),
  failovers: [],
  samples: [],
};

export type Push = Exclude<ServerMessage, { id: number }>;

export const partitionName = ({ topic, partition }: { topic: string; partition: number }): string =>
  `${topic}-${partition}`;

const isInternal = ({ topic }: PartitionView) => Number(topic.startsWith('__'));

export function applyPush(state: PageState, push: Push): PageState {
  switch (push.type) {
    case 'cluster':
      return { ...state, isConnected: true, isSilent: false, cluster: push.cluster };
    case 'failovers':
      return { ...state, failovers: push.failovers };
    case 'partitions': {
      const partitions = new Map(push.isComplete ? [] : state.partitions);
      for (const view of push.partitions.toSorted((a, b) => isInternal(a) - isInternal(b)))
        partitions.set(partitionName(view), view);
      return { ...state, partitions };
    }
    case 'samples': {
      const samples = [...(push.isComplete ? [] : state.samples), ...push.samples];
      const oldestMs = (samples.at(-1)?.atMs ?? 0) - PLOT_SPAN_MS;
      return { ...state, samples: samples.filter(({ atMs }) => atMs >= oldestMs) };
    }
  }
}
