import type { VNode } from 'preact';
import type { PartitionView, ReplicaStatus, ReplicaView } from '../../messages.ts';
import { formatCount } from '../format.ts';
import { partitionName } from '../live/state.ts';
import { Badge, type Tone } from '../widgets/badge.tsx';
import { Table } from '../widgets/table.tsx';

const LOOKS: Record<ReplicaStatus, { tone: Tone; text: string }> = {
  leader: { tone: 'leader', text: 'Leader' },
  'in-sync': { tone: 'good', text: 'In sync' },
  lagging: { tone: 'warn', text: 'Lagging' },
  offline: { tone: 'bad', text: 'Offline' },
};

export function PartitionTable({ partitions }: { partitions: readonly PartitionView[] }): VNode {
  const holders = new Set(partitions.flatMap(({ replicas }) => replicas.map(({ brokerId }) => brokerId)));
  const brokerIds = [...holders].sort((a, b) => a - b);
  const columns = ['Partition', 'Leader', 'Leader epoch', 'ISR', 'High watermark'];
  return (
    <Table
      label="Partitions"
      columns={[...columns, ...brokerIds.map((id) => `Broker ${id} and its log end`)]}
    >
      {partitions.map((view) => (
        <tr key={partitionName(view)}>
          <th scope="row">{partitionName(view)}</th>
          <td>{view.leader ?? <Badge tone="bad">None</Badge>}</td>
          <td>{view.leaderEpoch}</td>
          <td>{view.isr.join(', ')}</td>
          <td>{formatCount(view.highWatermark)}</td>
          {brokerIds.map((id) => (
            <Replica key={id} replica={view.replicas.find(({ brokerId }) => brokerId === id)} />
          ))}
        </tr>
      ))}
    </Table>
  );
}

function Replica({ replica }: { replica: ReplicaView | undefined }): VNode {
  if (!replica) return <td />;
  const { tone, text } = LOOKS[replica.status];
  return (
    <td class="replica">
      <Badge tone={tone}>{text}</Badge> {formatCount(replica.logEndOffset)}
    </td>
  );
}
