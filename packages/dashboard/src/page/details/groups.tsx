import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { GroupView } from '../../query-messages.ts';
import { formatCount, plural, UNKNOWN } from '../format.ts';
import type { Call } from '../live/connection.ts';
import { partitionName } from '../live/state.ts';
import { usePoll } from '../live/use-poll.ts';
import { Table } from '../widgets/table.tsx';
import { Waiting } from '../widgets/waiting.tsx';

export function Groups({ call }: { call: Call }): VNode {
  const { result, problem } = usePoll(call, 'groups', {});
  if (!result) return <Waiting problem={problem} />;
  if (result.length === 0) return <p class="empty">There are no consumer groups.</p>;
  return (
    <Table label="Groups" columns={['Group', 'State', 'Coordinator', 'Members', 'Lag', 'Committed offsets']}>
      {result.map((group) => (
        <Group key={group.groupId} group={group} />
      ))}
    </Table>
  );
}

function formatLag({ min, max }: GroupView['lag']): string {
  if (max === null) return min > 0 ? `at least ${formatCount(min)}` : UNKNOWN;
  if (max === min) return formatCount(min);
  return `${min > 0 ? formatCount(min) : 'up'} to ${formatCount(max)}`;
}

function Group({ group }: { group: GroupView }): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <tr>
      <th scope="row">{group.groupId}</th>
      <td>{group.state}</td>
      <td>Broker {group.coordinatorId}</td>
      <td>{formatCount(group.memberCount)}</td>
      <td>{formatLag(group.lag)}</td>
      <td class="wide">
        <details onToggle={(event) => setOpen(event.currentTarget.open)}>
          <summary>{plural(group.partitions.length, 'partition')}, most lag first</summary>
          {isOpen && (
            <Table label={`Offsets of ${group.groupId}`} columns={['Partition', 'Offset', 'Lag']}>
              {group.partitions.map((row) => (
                <tr key={partitionName(row)}>
                  <th scope="row">{partitionName(row)}</th>
                  <td>{formatCount(row.committedOffset)}</td>
                  <td>{formatCount(row.lag)}</td>
                </tr>
              ))}
            </Table>
          )}
        </details>
      </td>
    </tr>
  );
}
