import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { ClusterView, PartitionView } from '../../messages.ts';
import type { Call } from '../live/connection.ts';
import type { Perform } from '../live/perform.ts';
import { useUrlState } from '../live/use-url-state.ts';
import { PARTITIONS_UNKNOWN } from '../panels/health.ts';
import { NeedsUp } from '../widgets/needs-up.tsx';
import { Tabs } from '../widgets/tabs.tsx';
import { Faults } from './faults.tsx';
import { Fetchers } from './fetchers.tsx';
import { Groups } from './groups.tsx';
import { Partitions } from './partitions.tsx';
import { Records } from './records.tsx';
import { Requests } from './requests.tsx';
import { Transactions } from './transactions.tsx';
import { ZnodeTree } from './znode-tree.tsx';

const TABS = [
  'Partitions',
  'Fetchers',
  'Groups',
  'Transactions',
  'Records',
  'Requests',
  'Faults',
  'ZooKeeper',
] as const;

interface DetailsProps {
  readonly cluster: ClusterView;
  readonly partitions: ReadonlyMap<string, PartitionView>;
  readonly call: Call;
  readonly perform: Perform;
}

/** Only the open tab is drawn, and only it asks the server for anything. */
export function Details({ cluster, partitions, call, perform }: DetailsProps): VNode {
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
      {tab === 'Requests' &&
        (cluster.faults ? (
          <Requests brokers={cluster.brokers} call={call} />
        ) : (
          <NeedsUp what="the request trace" />
        ))}
      {tab === 'Faults' &&
        (cluster.faults ? (
          <Faults view={cluster.faults} perform={perform} />
        ) : (
          <NeedsUp what="which faults are in force" />
        ))}
      {tab === 'ZooKeeper' && <ZnodeTree call={call} />}
    </Tabs>
  );
}
