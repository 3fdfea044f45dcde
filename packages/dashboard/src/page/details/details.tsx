import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { ClusterView, PartitionView } from '../../messages.ts';
import type { Call } from '../live/connection.ts';
import { useUrlState } from '../live/use-url-state.ts';
import { PARTITIONS_UNKNOWN } from '../panels/health.ts';
import { Tabs } from '../widgets/tabs.tsx';
import { Fetchers } from './fetchers.tsx';
import { Groups } from './groups.tsx';
import { Partitions } from './partitions.tsx';
import { Records } from './records.tsx';
import { Transactions } from './transactions.tsx';
import { ZnodeTree } from './znode-tree.tsx';

const TABS = ['Partitions', 'Fetchers', 'Groups', 'Transactions', 'Records', 'ZooKeeper'] as const;

interface DetailsProps {
  readonly cluster: ClusterView;
  readonly partitions: ReadonlyMap<string, PartitionView>;
  readonly call: Call;
}

/** Only the open tab is drawn, and only it asks the server for anything. */
export function Details({ cluster, partitions, call }: DetailsProps): VNode {
  const [wanted, setTab] = useUrlState('tab');
  const tab = TABS.find((name) => name === wanted) ?? 'Partitions';
  const list = useMemo(() => [...partitions.values()], [partitions]);
  const unknown = cluster.partitionCount === null ? <p class="empty">{PARTITIONS_UNKNOWN}</p> : undefined;
  return (
    <Tabs names={TABS} selected={tab} onSelect={setTab}>
      {tab === 'Partitions' &&
        (unknown ?? <Partitions partitions={list} brokers={cluster.brokers} call={call} />)}
      {tab === 'Fetchers' && <Fetchers brokers={cluster.brokers} call={call} />}
      {tab === 'Groups' && <Groups call={call} />}
      {tab === 'Transactions' && <Transactions call={call} />}
      {tab === 'Records' && (unknown ?? <Records partitions={list} call={call} />)}
      {tab === 'ZooKeeper' && <ZnodeTree call={call} />}
    </Tabs>
  );
}
