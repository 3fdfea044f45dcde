import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { BrokerView, PartitionView } from '../../messages.ts';
import { lastPageOffset, Pager } from '../widgets/pager.tsx';
import { filterPartitions, type PartitionFilter, worstFirst } from './partition-filter.ts';
import { PartitionMap } from './partition-map.tsx';
import { PartitionTable } from './partition-table.tsx';

const PAGE_SIZE = 25;

interface PartitionsProps {
  readonly partitions: readonly PartitionView[];
  readonly brokers: readonly BrokerView[];
}

export function Partitions({ partitions, brokers }: PartitionsProps): VNode {
  const [filter, setFilter] = useState<PartitionFilter>({ name: '', condition: '', leader: '' });
  const [wantedOffset, setOffset] = useState(0);
  const matches = useMemo(() => {
    const found = filterPartitions(partitions, filter);
    // Trouble must not hide on a later page. On a single page, rows are easier to follow if they stay put.
    return found.length > PAGE_SIZE ? worstFirst(found) : found;
  }, [partitions, filter]);
  const offset = Math.min(wantedOffset, lastPageOffset(matches.length, PAGE_SIZE));
  const bind = (field: keyof PartitionFilter) => ({
    value: filter[field],
    onInput({ currentTarget }: { currentTarget: { value: string } }) {
      setFilter({ ...filter, [field]: currentTarget.value });
      setOffset(0);
    },
  });

  if (partitions.length === 0) return <p class="empty">There are no topics yet.</p>;
  return (
    <>
      <div class="row">
        <input type="search" aria-label="Find a partition" placeholder="Find a partition" {...bind('name')} />
        <select aria-label="Condition" {...bind('condition')}>
          <option value="">Any condition</option>
          <option value="healthy">Healthy</option>
          <option value="under-replicated">Under-replicated</option>
          <option value="offline">Offline</option>
        </select>
        <select aria-label="Leader" {...bind('leader')}>
          <option value="">Any leader</option>
          {brokers.map(({ id }) => (
            <option key={id} value={id}>
              Led by broker {id}
            </option>
          ))}
        </select>
        <Pager offset={offset} size={PAGE_SIZE} total={matches.length} onMove={setOffset} />
      </div>
      {matches.length > PAGE_SIZE && (
        <PartitionMap partitions={matches} offset={offset} pageSize={PAGE_SIZE} onMove={setOffset} />
      )}
      {matches.length === 0 ? (
        <p class="empty">No partition matches.</p>
      ) : (
        <PartitionTable partitions={matches.slice(offset, offset + PAGE_SIZE)} />
      )}
    </>
  );
}
