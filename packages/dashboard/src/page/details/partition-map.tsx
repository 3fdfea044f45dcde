import type { TargetedMouseEvent, VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { conditionOfPartition, CONDITIONS, type PartitionCondition } from '@odradek/observer';
import type { PartitionView } from '../../messages.ts';
import { formatCount } from '../format.ts';

const CELL = 10;
const MAX_COLUMNS_IN_PAGES = 10;
/** A square, a triangle and a cross, each drawn from its cell's corner. */
const SHAPES: Record<PartitionCondition, string> = {
  healthy: 'm2 2h6v6h-6z',
  'under-replicated': 'm5 0l5 10h-10z',
  offline: 'm1 1l8 8m0 -8l-8 8',
};

interface PartitionMapProps {
  readonly partitions: readonly PartitionView[];
  readonly offset: number;
  readonly pageSize: number;
  readonly onMove: (offset: number) => void;
}

function drawCells(partitions: readonly PartitionView[], columns: number) {
  const cells: Record<PartitionCondition, string[]> = { healthy: [], 'under-replicated': [], offline: [] };
  for (const [index, view] of partitions.entries()) {
    const condition = conditionOfPartition(view);
    cells[condition].push(
      `M${(index % columns) * CELL} ${Math.floor(index / columns) * CELL}${SHAPES[condition]}`,
    );
  }
  return CONDITIONS.map((condition) => ({
    condition,
    count: cells[condition].length,
    path: cells[condition].join(''),
  }));
}

/** Every partition at once, in three paths however many there are. A row holds whole pages of the table. */
export function PartitionMap({ partitions, offset, pageSize, onMove }: PartitionMapProps): VNode {
  const columns = pageSize * Math.min(MAX_COLUMNS_IN_PAGES, 3 + Math.floor(partitions.length / 1000));
  const rows = Math.ceil(partitions.length / columns);
  const layers = useMemo(() => drawCells(partitions, columns), [partitions, columns]);

  function onClick({ clientX, clientY, currentTarget }: TargetedMouseEvent<SVGSVGElement>) {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    const index =
      Math.floor(((clientY - top) / height) * rows) * columns + ((clientX - left) / width) * columns;
    onMove(Math.max(0, Math.floor(index / pageSize) * pageSize));
  }

  return (
    <figure class="map">
      <svg
        viewBox={`0 0 ${columns * CELL} ${rows * CELL}`}
        role="img"
        aria-label="Map of the partitions"
        onClick={onClick}
      >
        {layers.map(({ condition, path }) => (
          <path key={condition} class={condition} d={path} />
        ))}
        <rect
          x={(offset % columns) * CELL}
          y={Math.floor(offset / columns) * CELL}
          width={pageSize * CELL}
          height={CELL}
        />
      </svg>
      <figcaption class="row muted">
        {layers.map(({ condition, count }) => (
          <span key={condition}>
            <svg viewBox={`0 0 ${CELL} ${CELL}`} aria-hidden="true">
              <path class={condition} d={`M0 0${SHAPES[condition]}`} />
            </svg>{' '}
            {formatCount(count)} {condition}
          </span>
        ))}
        <span class="push">The worst come first. The frame marks the rows below; click to move it.</span>
      </figcaption>
    </figure>
  );
}
