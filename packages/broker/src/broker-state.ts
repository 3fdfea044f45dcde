import type { ControlStatus } from '@odradek/controller';
import type { GroupCoordinator, TransactionCoordinatorView } from '@odradek/coordinator';
import type { ClusterState } from '@odradek/metadata';
import type { ReplicationDescription } from '@odradek/replication';

/** /state/summary. Anyone may read it, so it names no topic, group or user. */
export interface BrokerSummary {
  readonly brokerId: number;
  readonly clusterId: string;
  readonly state: 'joining' | 'running' | 'fenced' | 'stopping';
  readonly metadataCache: Pick<ClusterState, 'version' | 'controllerId' | 'controllerEpoch' | 'brokers'>;
  readonly control: ControlStatus;
}

/** /state */
export interface BrokerState extends BrokerSummary, ReplicationDescription {
  readonly coordinator: ReturnType<GroupCoordinator['describe']>;
  readonly transactionCoordinator: TransactionCoordinatorView;
}
