import type { VNode } from 'preact';
import type { BrokerView, FetcherManagerView, FetcherThreadView } from '../../messages.ts';
import { formatCount, formatRate, plural } from '../format.ts';
import type { Call } from '../live/connection.ts';
import { Badge } from '../widgets/badge.tsx';
import { Alarm, Figure } from '../widgets/figure.tsx';
import { Table } from '../widgets/table.tsx';
import { listExcerpt } from './format.ts';
import { Readings } from './readings.tsx';

/** The manager that moves replicas between directories is shown only while it has work or trouble. */
const isWorthShowing = ({ name, threads, failedPartitionsCount }: FetcherManagerView) =>
  name === 'ReplicaFetcherManager' || threads.length > 0 || failedPartitionsCount > 0;

export function Fetchers({ brokers, call }: { brokers: readonly BrokerView[]; call: Call }): VNode {
  return (
    <>
      <Readings call={call} />
      {brokers
        .filter(({ fetchers }) => fetchers.length > 0)
        .map(({ id, fetchers }) => (
          <section key={id} class="stack fetchers" aria-label={`Fetchers of broker ${id}`}>
            {fetchers.filter(isWorthShowing).map((manager) => (
              <Manager key={manager.name} brokerId={id} manager={manager} />
            ))}
          </section>
        ))}
    </>
  );
}

function Manager({ brokerId, manager }: { brokerId: number; manager: FetcherManagerView }): VNode {
  return (
    <>
      <dl class="figures">
        <Figure name={manager.name}>Broker {brokerId}</Figure>
        <Figure name="MaxLag">{formatCount(manager.maxLag)}</Figure>
        <Figure name="MinFetchRate">{formatRate(manager.minFetchRate)}</Figure>
        <Figure name="FailedPartitionsCount">
          <Alarm count={manager.failedPartitionsCount} tone="bad" />
        </Figure>
        <Figure name="DeadThreadCount">
          <Alarm count={manager.deadThreadCount} tone="bad" />
        </Figure>
      </dl>
      {manager.threads.length > 0 && (
        <Table
          label={`${manager.name} of broker ${brokerId}`}
          columns={['Thread', 'From', 'Max lag', 'Fetches', 'Partitions']}
        >
          {manager.threads.map((thread) => (
            <Thread key={thread.name} thread={thread} />
          ))}
        </Table>
      )}
    </>
  );
}

function Thread({ thread }: { thread: FetcherThreadView }): VNode {
  return (
    <tr>
      <th scope="row">
        {thread.name} {thread.isDead && <Badge tone="bad">Dead</Badge>}
      </th>
      <td>Broker {thread.sourceBrokerId}</td>
      <td>{formatCount(thread.maxLag)}</td>
      <td>{formatRate(thread.fetchesPerSecond)}</td>
      <td class="wide">
        <span class="muted">{plural(thread.partitionCount, 'partition')}: </span>
        {listExcerpt({ names: thread.partitions, total: thread.partitionCount })}
      </td>
    </tr>
  );
}
