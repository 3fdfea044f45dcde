import type { VNode } from 'preact';
import { formatCount, formatMs, plural } from '../format.ts';
import type { Call } from '../live/connection.ts';
import { usePoll } from '../live/use-poll.ts';
import { Table } from '../widgets/table.tsx';
import { Waiting } from '../widgets/waiting.tsx';

const COLUMNS = ['Transactional id', 'State', 'Coordinator', 'Producer', 'Open for', 'Timeout', 'Partitions'];

export function Transactions({ call }: { call: Call }): VNode {
  const { result, problem } = usePoll(call, 'transactions', {});
  if (!result) return <Waiting problem={problem} />;
  const { openCount, oldest } = result;
  if (openCount === 0) return <p class="empty">No transaction is open.</p>;
  return (
    <>
      <Table label="Open transactions" columns={COLUMNS}>
        {oldest.map((view) => (
          <tr key={`${view.coordinatorId} ${view.transactionalId}`}>
            <th scope="row">{view.transactionalId}</th>
            <td>{view.state}</td>
            <td>Broker {view.coordinatorId}</td>
            <td>
              {view.producerId}, epoch {view.producerEpoch}
            </td>
            <td>{formatMs(view.ageMs)}</td>
            <td>{formatMs(view.timeoutMs)}</td>
            <td>
              {view.partitions.join(', ')}
              {view.partitionCount > view.partitions.length &&
                ` and ${formatCount(view.partitionCount - view.partitions.length)} more`}
            </td>
          </tr>
        ))}
      </Table>
      {openCount > oldest.length && (
        <p class="empty">
          The oldest {formatCount(oldest.length)} of {plural(openCount, 'open transaction')}.
        </p>
      )}
    </>
  );
}
