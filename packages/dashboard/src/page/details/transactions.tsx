import type { VNode } from 'preact';
import { formatMs } from '../format.ts';
import type { Call } from '../live/connection.ts';
import { usePoll } from '../live/use-poll.ts';
import { Answer } from '../widgets/answer.tsx';
import { Covered } from '../widgets/covered.tsx';
import { Table } from '../widgets/table.tsx';
import { listExcerpt } from './format.ts';

const COLUMNS = ['Transactional id', 'State', 'Coordinator', 'Producer', 'Open for', 'Timeout', 'Partitions'];

export function Transactions({ call }: { call: Call }): VNode {
  return (
    <Answer polled={usePoll(call, 'transactions', {})}>
      {({ coverage, oldest }) => (
        <Covered coverage={coverage} none={oldest.length === 0 && 'No transaction is open.'}>
          <Table label="Open transactions" columns={COLUMNS}>
            {oldest.map((view) => (
              <tr key={view.transactionalId}>
                <th scope="row">{view.transactionalId}</th>
                <td>{view.state}</td>
                <td>Broker {view.coordinatorId}</td>
                <td>
                  {view.producerId}, epoch {view.producerEpoch}
                </td>
                <td>{formatMs(view.ageMs)}</td>
                <td>{formatMs(view.timeoutMs)}</td>
                <td class="breakable">{listExcerpt(view.partitions)}</td>
              </tr>
            ))}
          </Table>
        </Covered>
      )}
    </Answer>
  );
}
