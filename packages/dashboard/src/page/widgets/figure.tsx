import type { ComponentChildren, VNode } from 'preact';
import { formatCount } from '../format.ts';
import { SHAPES } from './badge.tsx';

/** One named value of a `dl`. */
export function Figure({ name, children }: { name: string; children: ComponentChildren }): VNode {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

/** A count that ought to be zero. */
export function Alarm({ count, tone }: { count: number | null; tone: 'warn' | 'bad' }): VNode {
  if (!count) return <>{formatCount(count)}</>;
  return (
    <span class={`alarm ${tone}`}>
      <small aria-hidden="true">{SHAPES[tone]} </small>
      {formatCount(count)}
    </span>
  );
}
