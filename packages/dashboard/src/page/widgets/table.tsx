import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface TableProps {
  readonly label: string;
  readonly columns: readonly string[];
  readonly children: ComponentChildren;
}

/** A wide table scrolls sideways, and takes the focus so that the keyboard can scroll it. */
export function Table({ label, columns, children }: TableProps): VNode {
  const body = useRef<HTMLTableSectionElement>(null);
  // In a narrow window each row is a block, and each cell bears the name of its column.
  useLayoutEffect(() => {
    for (const row of body.current?.rows ?? [])
      for (const cell of row.cells) cell.dataset.column = cell.colSpan > 1 ? '' : columns[cell.cellIndex];
  });
  return (
    <div class="scroller" role="group" aria-label={label} tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col">
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody ref={body}>{children}</tbody>
      </table>
    </div>
  );
}
