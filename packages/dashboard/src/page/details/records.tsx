import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Calls, PartitionView } from '../../messages.ts';
import { formatCount, formatTime } from '../format.ts';
import type { Call } from '../live/connection.ts';
import { usePoll } from '../live/use-poll.ts';
import { Table } from '../widgets/table.tsx';
import { Waiting } from '../widgets/waiting.tsx';

export function Records({ partitions, call }: { partitions: readonly PartitionView[]; call: Call }): VNode {
  const topics = useMemo(() => [...new Set(partitions.map(({ topic }) => topic))], [partitions]);
  const [chosenTopic, setTopic] = useState('');
  const [partition, setPartition] = useState('');
  const [isFrozen, setFrozen] = useState(false);
  const topic = topics.includes(chosenTopic) ? chosenTopic : topics[0];
  if (topic === undefined) return <p class="empty">There are no topics yet.</p>;
  return (
    <>
      <div class="row">
        <select
          aria-label="Topic"
          value={topic}
          onChange={(event) => {
            setTopic(event.currentTarget.value);
            setPartition('');
          }}
        >
          {topics.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <input
          type="number"
          min={0}
          aria-label="Partition"
          placeholder="Any partition"
          value={partition}
          onInput={(event) => setPartition(event.currentTarget.value)}
        />
        <label>
          <input type="checkbox" checked={isFrozen} onChange={() => setFrozen(!isFrozen)} />
          Hold still
        </label>
      </div>
      <Latest
        call={call}
        request={{ topic, partition: partition ? Number(partition) : undefined }}
        isFrozen={isFrozen}
      />
    </>
  );
}

interface LatestProps {
  readonly call: Call;
  readonly request: Calls['records']['request'];
  readonly isFrozen: boolean;
}

function Latest({ call, request, isFrozen }: LatestProps): VNode {
  const { result, problem } = usePoll(call, 'records', request, isFrozen);
  if (!result) return <Waiting problem={problem} />;
  if (result.length === 0) return <p class="empty">There are no records here.</p>;
  return (
    <Table label="Latest records" columns={['Time', 'Partition', 'Offset', 'Key', 'Value']}>
      {result.map(({ partition, offset, timestampMs, key, value }) => (
        <tr key={`${partition} ${offset}`}>
          <td>{formatTime(timestampMs)}</td>
          <td>{partition}</td>
          <td>{formatCount(offset)}</td>
          <td>{contents(key)}</td>
          <td class="wide">{contents(value)}</td>
        </tr>
      ))}
    </Table>
  );
}

const contents = (text: string | null) =>
  text ? <code>{text}</code> : <i class="muted">{text === null ? 'null' : 'empty'}</i>;
