import type { ComponentChildren, VNode } from 'preact';

interface TableProps {
  readonly label: string;
  readonly columns: readonly string[];
  readonly children: ComponentChildren;
}

/** A wide table scrolls sideways, and takes the focus so that the keyboard can scroll it. */
export function Table({ label, columns, children }: TableProps): VNode {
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
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
