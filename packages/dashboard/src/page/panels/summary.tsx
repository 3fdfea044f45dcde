import type { VNode } from 'preact';
import type { ClusterView } from '../../messages.ts';
import { formatCount } from '../format.ts';
import type { Perform } from '../live/perform.ts';
import { ActionButton } from '../widgets/action-button.tsx';
import { Alarm, Figure } from '../widgets/figure.tsx';

export function Summary({ cluster, perform }: { cluster: ClusterView; perform: Perform }): VNode {
  const { brokers, controllerId } = cluster;
  return (
    <section class="card row summary" aria-label="Cluster">
      <dl class="figures">
        <Figure name="Controller">{controllerId === null ? 'None' : `Broker ${controllerId}`}</Figure>
        <Figure name="Controller epoch">{formatCount(cluster.controllerEpoch)}</Figure>
        <Figure name="Metadata version">{formatCount(cluster.metadataVersion)}</Figure>
        <Figure name="Registered brokers">
          {brokers.filter(({ isRegistered }) => isRegistered).length} of {brokers.length}
        </Figure>
        <Figure name="Partitions">{formatCount(cluster.partitionCount)}</Figure>
        <Figure name="Under-replicated">
          <Alarm count={cluster.underReplicatedCount} tone="warn" />
        </Figure>
        <Figure name="Offline">
          <Alarm count={cluster.offlineCount} tone="bad" />
        </Figure>
      </dl>
      {cluster.canAddBroker && (
        <ActionButton run={() => perform('Adding a broker', 'addBroker', {})}>Add a broker</ActionButton>
      )}
    </section>
  );
}
