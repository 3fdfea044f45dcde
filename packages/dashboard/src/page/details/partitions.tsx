import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { BrokerView, PartitionView } from '../../messages.ts';
import { formatCount } from '../format.ts';
import type { Call } from '../live/connection.ts';
import { useUrlState } from '../live/use-url-state.ts';
import { lastPageOffset, Pager } from '../widgets/pager.tsx';
import {
  CONDITION_FILTERS,
  exactFirst,
  filterPartitions,
  type PartitionFilter,
  worstFirst,
} from './partition-filter.ts';
import { PartitionMap } from './partition-map.tsx';
import { PartitionTable } from './partition-table.tsx';
import { Readings } from './readings.tsx';
import { bindToUrl, useUrlIndex } from './url-fields.ts';

const PAGE_SIZE = 25;

interface PartitionsProps {
  readonly partitions: readonly PartitionView[];
  readonly brokers: readonly BrokerView[];
  readonly call: Call;
}

export function Partitions({ partitions, brokers, call }: PartitionsProps): VNode {
  const [name] = useUrlState('partitions.name');
  const [condition] = useUrlState('partitions.condition');
  const [leader] = useUrlState('partitions.leader');
  const [wantedOffset, setOffset] = useUrlIndex('partitions.first');
  const filter = { name, condition, leader };
  const matches = useMemo(() => {
    const found = filterPartitions(partitions, filter);
    // Trouble must not hide on a later page. On a single page, rows are easier to follow if they stay put.
    return exactFirst(found.length > PAGE_SIZE ? worstFirst(found) : found, name);
  }, [partitions, name, condition, leader]);
  const counts = useMemo(() => {
    const found = filterPartitions(partitions, { name, condition: '', leader });
    return CONDITION_FILTERS.map(({ test }) => found.filter(test).length);
  }, [partitions, name, leader]);
  const offset = Math.min(
    wantedOffset - (wantedOffset % PAGE_SIZE),
    lastPageOffset(matches.length, PAGE_SIZE),
  );
  const bind = (field: keyof PartitionFilter) =>
    bindToUrl(`partitions.${field}`, filter[field], 'partitions.first');

  if (partitions.length === 0) return <p class="empty">There are no topics yet.</p>;
  return (
    <>
      <div class="row">
        <input type="search" aria-label="Find a partition" placeholder="Find a partition" {...bind('name')} />
        <select aria-label="Condition" {...bind('condition')}>
          <option value="">Any condition</option>
          {CONDITION_FILTERS.map(({ id, label }, index) => (
            <option key={id} value={id}>
              {label} ({formatCount(counts[index])})
            </option>
          ))}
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
      <Readings call={call} />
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
