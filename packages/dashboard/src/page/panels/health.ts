import {
  type ClusterCondition,
  conditionOfBroker,
  conditionOfCluster,
  isLeaving,
  isOutOfReach,
  lacksBrokersForTopics,
} from '@odradek/observer';
import type { BrokerView, ClusterView } from '../../messages.ts';
import { capitalize, formatBrokers, formatCount, formatTime, plural } from '../format.ts';
import type { PageState } from '../live/state.ts';
import type { Tone } from '../widgets/badge.tsx';

export const PARTITIONS_UNKNOWN = 'No broker has described the partitions yet.';

export interface Health {
  readonly tone: Tone;
  readonly title: string;
  readonly detail: string;
}

const TONES: Record<ClusterCondition, Tone> = {
  'No answer': 'unknown',
  Unavailable: 'bad',
  'Failing over': 'busy',
  'Refusing writes': 'bad',
  'Records lost': 'bad',
  Degraded: 'warn',
  Healthy: 'good',
};

function brokerProblems(brokers: readonly BrokerView[]): string[] {
  if (brokers.length === 0) return ['No broker has registered.'];
  if (brokers.every(({ status, isGone, isRegistered }) => status === 'down' && (isGone || !isRegistered)))
    return ['No broker is running.'];
  return [...new Set(brokers.map(conditionOfBroker))].flatMap((condition) => {
    const ids = brokers.filter((broker) => conditionOfBroker(broker) === condition).map(({ id }) => id);
    if (condition === 'running') return [];
    return `${capitalize(formatBrokers(ids))} ${ids.length === 1 ? 'is' : 'are'} ${condition}.`;
  });
}

function problemsOf(cluster: ClusterView): string[] {
  const { brokers, offlineCount, underMinIsrCount, underReplicatedCount, damage } = cluster;
  const awaitedIds = [...new Set(cluster.leaderless.sets.flatMap(({ brokerIds }) => brokerIds))];
  const waiting =
    awaitedIds.length > 0 ? `, waiting for ${formatBrokers(awaitedIds.sort((a, b) => a - b))}` : '';
  const isSessionAwaited = brokers.some((broker) => isLeaving(broker) && broker.fault !== null);
  if (isOutOfReach(cluster))
    return ['No registered broker answers the dashboard at its HTTP listener.', ...brokerProblems(brokers)];
  if (cluster.arePartitionsStale)
    return [
      'No broker describes the partitions at its client port, so they are out of date here.',
      ...brokerProblems(brokers),
    ];
  return [
    ...brokerProblems(brokers),
    isSessionAwaited && 'ZooKeeper has yet to notice.',
    cluster.controllerId === null && 'There is no controller.',
    offlineCount && `${plural(offlineCount, 'partition')} without a leader${waiting}.`,
    offlineCount === null && waiting !== '' && `Partitions are without a leader${waiting}.`,
    underMinIsrCount &&
      `Writes with acks=all fail on ${plural(underMinIsrCount, 'partition')}, below min.insync.replicas.`,
    lacksBrokersForTopics(cluster) && 'Too few brokers are left for a new topic to meet min.insync.replicas.',
    underReplicatedCount && `${plural(underReplicatedCount, 'partition')} under-replicated.`,
    underReplicatedCount &&
      underMinIsrCount === null &&
      'Whether they take writes is not known without the brokers’ http.token.',
    damage.replicaCount && `${plural(damage.replicaCount, 'replica')} damaged.`,
  ].filter((problem) => typeof problem === 'string');
}

/** The worst that is known, in a word and a sentence. */
export function healthOf({ isConnected, isSilent, cluster }: PageState): Health {
  if (!cluster)
    return { tone: 'unknown', title: 'Connecting', detail: 'Waiting for the dashboard’s server.' };
  const lastKnown = `This is the state at ${formatTime(cluster.nowMs)}.`;
  if (!isConnected) return { tone: 'unknown', title: 'Disconnected', detail: `${lastKnown} Trying again…` };
  if (isSilent)
    return {
      tone: 'unknown',
      title: 'Not updating',
      detail: `${lastKnown} The dashboard’s server has sent nothing since.`,
    };
  if (!cluster.zookeeper.isConnected)
    return { tone: 'bad', title: 'No ZooKeeper', detail: 'What comes from ZooKeeper may be out of date.' };

  const title = conditionOfCluster(cluster);
  if (title === 'Healthy' && cluster.partitionCount === null)
    return { tone: 'unknown', title: 'Connecting', detail: PARTITIONS_UNKNOWN };
  const sentences =
    title === 'Healthy' ? ['Every broker is running and every replica is in sync.'] : problemsOf(cluster);
  if (cluster.faults?.count) sentences.push(`Faults in force: ${formatCount(cluster.faults.count)}.`);
  return { tone: TONES[title], title, detail: sentences.join(' ') };
}
