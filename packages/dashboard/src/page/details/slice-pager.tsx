import type { VNode } from 'preact';
import type { Slice } from '../../query-messages.ts';
import { Pager } from '../widgets/pager.tsx';

export function SlicePager({
  slice,
  onMove,
}: {
  slice: Slice<unknown>;
  onMove: (first: number) => void;
}): VNode {
  return <Pager offset={slice.first} size={slice.pageSize} total={slice.total} onMove={onMove} />;
}
