import type { VNode } from 'preact';

/** In place of a view that rests on the table of operations, which a standalone dashboard cannot reach. */
export function NeedsUp({ what }: { what: string }): VNode {
  return (
    <p class="empty">
      This dashboard cannot see {what}. Only the one that <code>odradek up</code> serves can.
    </p>
  );
}
