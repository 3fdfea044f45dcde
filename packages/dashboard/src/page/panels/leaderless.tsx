import type { VNode } from 'preact';
import type { LeaderlessView } from '../../messages.ts';
import { capitalize, formatBrokers, formatCount } from '../format.ts';
import { Table } from '../widgets/table.tsx';

function explain({ brokerIds, areEligible }: LeaderlessView['sets'][number]): string {
  if (brokerIds.length === 0) return 'No replica that is down is known to hold more than those that run.';
  if (!areEligible) return 'After a crash, logs are compared before one of them may lead.';
  return brokerIds.length === 1
    ? 'No other replica is sure to hold every committed record.'
    : 'Only these are sure to hold every committed record. One is enough, unless it has crashed.';
}

/** Absent while every partition has a leader. */
export function Leaderless({ leaderless: { sets, isCut } }: { leaderless: LeaderlessView }): VNode | null {
  if (sets.length === 0) return null;
  const readCount = sets.reduce((sum, { partitionCount }) => sum + partitionCount, 0);
  return (
    <section class="card stack" aria-label="Waiting for a leader">
      <h2>Waiting for a leader</h2>
      <Table label="Partitions without a leader" columns={['Waits for', 'Partitions', 'Why']}>
        {sets.map((set) => (
          <tr key={set.partitions[0]}>
            <th scope="row" class="unbroken">
              {set.brokerIds.length > 0 ? capitalize(formatBrokers(set.brokerIds)) : 'An election'}
            </th>
            <td class="prose">
              {set.partitions.join(', ')}
              {set.partitionCount > set.partitions.length &&
                ` and ${formatCount(set.partitionCount - set.partitions.length)} more`}
            </td>
            <td class="prose">{explain(set)}</td>
          </tr>
        ))}
      </Table>
      {isCut && <p class="muted">Only the first {formatCount(readCount)} partitions were looked up.</p>}
    </section>
  );
}
