import type { VNode } from 'preact';
import { formatCount } from '../format.ts';
import { Button } from './button.tsx';

interface PagerProps {
  readonly offset: number;
  readonly size: number;
  readonly total: number;
  readonly onMove: (offset: number) => void;
}

export const lastPageOffset = (total: number, size: number): number =>
  Math.max(0, Math.ceil(total / size) - 1) * size;

export function Pager({ offset, size, total, onMove }: PagerProps): VNode | null {
  if (total <= size && offset === 0) return null;
  const last = lastPageOffset(total, size);
  const moves = {
    First: 0,
    Previous: Math.max(0, offset - size),
    Next: Math.min(last, offset + size),
    Last: last,
  };
  return (
    <div class="row pager">
      <span class="muted">
        {formatCount(offset + 1)}–{formatCount(Math.min(total, offset + size))} of {formatCount(total)}
      </span>
      {Object.entries(moves).map(([name, target]) => (
        <Button key={name} isEnabled={target !== offset} onPress={() => onMove(target)}>
          {name}
        </Button>
      ))}
    </div>
  );
}
