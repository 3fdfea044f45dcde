import { conditionOfBroker, conditionOfCluster } from '@odradek/observer';
import { plural } from '../format.ts';
import type { PageState } from '../live/state.ts';
import type { Tone } from '../widgets/badge.tsx';

export const PARTITIONS_UNKNOWN = 'No broker has described the partitions yet.';

export interface Health {
  readonly tone: Tone;
  readonly title: string;
  readonly detail: string;
}

/** The worst that is known, in a word and a sentence. */
export function healthOf({ isConnected, cluster, failovers }: PageState): Health {
  if (!cluster)
    return { tone: 'unknown', title: 'Connecting', detail: 'Waiting for the dashboard’s server.' };
  if (!isConnected)
    return { tone: 'unknown', title: 'Disconnected', detail: 'This is the last known state. Trying again…' };
  if (!cluster.zookeeper.isConnected)
    return { tone: 'bad', title: 'No ZooKeeper', detail: 'What comes from ZooKeeper may be out of date.' };

  const { brokers, controllerId, partitionCount, damage } = cluster;
  const offlineCount = cluster.offlineCount ?? 0;
  const underReplicatedCount = cluster.underReplicatedCount ?? 0;
  const problems = [
    ...brokers
      .filter((broker) => conditionOfBroker(broker) !== 'running')
      .map((broker) => `Broker ${broker.id} is ${conditionOfBroker(broker)}.`),
    controllerId === null && 'There is no controller.',
    offlineCount > 0 && `${plural(offlineCount, 'partition')} without a leader.`,
    underReplicatedCount > 0 && `${plural(underReplicatedCount, 'partition')} under-replicated.`,
    damage.replicaCount > 0 && `${plural(damage.replicaCount, 'replica')} damaged.`,
  ];
  const detail = problems.filter(Boolean).join(' ');
  if (failovers.some(({ isComplete }) => !isComplete)) return { tone: 'busy', title: 'Failing over', detail };
  const title = conditionOfCluster(cluster);
  if (title !== 'Healthy') return { tone: title === 'Degraded' ? 'warn' : 'bad', title, detail };
  if (partitionCount === null) return { tone: 'unknown', title: 'Connecting', detail: PARTITIONS_UNKNOWN };
  return { tone: 'good', title, detail: 'Every broker is running and every replica is in sync.' };
}
