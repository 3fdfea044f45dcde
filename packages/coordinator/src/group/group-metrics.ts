import type { Metrics, Sample } from '@odradek/platform';
import type { ReplicaManager } from '@odradek/replication';
import { GROUP_STATES } from './classic/classic-group.ts';
import { EPOCH_GROUP_STATES } from './epochs/epoch-group.ts';
import type { Group } from './group.ts';
import { keyOf } from './offsets/pending-offsets.ts';
import type { EpochGroupType } from './settings.ts';
import { SHARE_GROUP_STATES } from './share/share-group.ts';
import { STREAMS_GROUP_STATES } from './streams/streams-group.ts';

const JMX_PREFIX = 'kafka_coordinator_group_groupmetadatamanager';
const STATES_BY_TYPE = [
  ['consumer', EPOCH_GROUP_STATES],
  ['share', SHARE_GROUP_STATES],
  ['streams', STREAMS_GROUP_STATES],
] as const;
const OFFSET_LABELS = ['consumergroup', 'topic', 'partition'];

export interface GroupCounts {
  completedRebalances: number;
  readonly epochs: Record<EpochGroupType, number>;
  committedOffsets: number;
}

export interface GroupMetricSources {
  readonly groups: () => readonly Group[];
  readonly counts: Readonly<GroupCounts>;
  readonly replicaManager: Pick<ReplicaManager, 'highWatermarks'>;
}

/** Totals take the names of Kafka's JMX exporter. Kafka has no figures per group: those follow kafka_exporter. */
export function registerGroupMetrics(metrics: Metrics, sources: GroupMetricSources): void {
  const { groups, counts } = sources;
  metrics.gauge({ name: `${JMX_PREFIX}_numgroups`, help: 'Groups coordinated here' }, () => groups().length);
  metrics.gauge({ name: `${JMX_PREFIX}_numoffsets`, help: 'Committed offsets held here' }, () =>
    groups().reduce((sum, group) => sum + group.offsets.size, 0),
  );
  const count = (type: string, state: string): number =>
    groups().filter(({ membership }) => membership.type === type && membership.state === state).length;
  for (const state of GROUP_STATES) {
    metrics.gauge(
      { name: `${JMX_PREFIX}_numgroups${state.toLowerCase()}`, help: `Classic groups in the state ${state}` },
      () => count('classic', state),
    );
  }
  for (const [type, states] of STATES_BY_TYPE) {
    const prefix = `kafka_server_group_coordinator_metrics_${type}_group`;
    metrics.gauge(
      { name: `${prefix}_count`, help: `Groups of the ${type} protocol, by state`, labelNames: ['state'] },
      () =>
        states.map((state) => ({
          labels: { state: state.replace(/\B[A-Z]/g, '_$&').toLowerCase() },
          value: count(type, state),
        })),
    );
    metrics.counter(
      { name: `${prefix}_rebalance_total`, help: `Epochs that groups of the ${type} protocol have begun` },
      () => counts.epochs[type],
    );
  }
  metrics.counter(
    {
      name: 'kafka_coordinator_group_completed_rebalances_total',
      help: 'Rebalances that ended in an assignment',
    },
    () => counts.completedRebalances,
  );
  metrics.counter(
    { name: 'kafka_coordinator_group_offset_commits_total', help: 'Partition offsets committed' },
    () => counts.committedOffsets,
  );
  metrics.gauge(
    { name: 'kafka_consumergroup_members', help: 'Members of a group', labelNames: ['consumergroup'] },
    () =>
      groups().map((group) => ({
        labels: { consumergroup: group.id },
        value: group.membership.members.size,
      })),
  );
  registerLag(metrics, sources);
}

/** End offsets are on the partitions' leaders, so they are fetched for each scrape, and never otherwise. */
function registerLag(metrics: Metrics, { groups, replicaManager }: GroupMetricSources): void {
  let lag: Sample[] = [];
  metrics.beforeRender(async () => {
    const commits = commitsOf(groups());
    const partitions = new Map(commits.map(({ labels }) => [keyOf(labels), labels]));
    const answers = await replicaManager.highWatermarks([...partitions.values()]);
    const endOffsets = new Map(Array.from(partitions.keys(), (key, index) => [key, answers[index]]));
    lag = commits.flatMap(({ labels, value }) => {
      const endOffset = endOffsets.get(keyOf(labels));
      return endOffset === undefined || value < 0 ? [] : { labels, value: Math.max(endOffset - value, 0) };
    });
  });
  metrics.gauge(
    { name: 'kafka_consumergroup_current_offset', help: 'The committed offset', labelNames: OFFSET_LABELS },
    () => commitsOf(groups()),
  );
  metrics.gauge(
    {
      name: 'kafka_consumergroup_lag',
      help: 'The high watermark less the committed offset',
      labelNames: OFFSET_LABELS,
    },
    () => lag,
  );
}

function commitsOf(
  groups: readonly Group[],
): { labels: { consumergroup: string; topic: string; partition: number }; value: number }[] {
  return groups.flatMap((group) =>
    group.offsets.entries().map(({ topic, partition, committed }) => ({
      labels: { consumergroup: group.id, topic, partition },
      value: committed.offset,
    })),
  );
}
