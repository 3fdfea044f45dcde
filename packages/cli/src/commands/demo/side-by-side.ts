import { table } from '../admin/common/output.ts';

/** What one run observed: a value for each label. */
export type Column = ReadonlyMap<string, string>;

/** The runs under their headings, with a row for each label. */
export function sideBySide(columns: ReadonlyMap<string, Column>): string[] {
  const labels = new Set([...columns.values()].flatMap((column) => [...column.keys()]));
  const cells = [...columns].map(
    ([heading, column]) => [heading, (label: string) => column.get(label)] as const,
  );
  return table([...labels], { '': (label) => label, ...Object.fromEntries(cells) });
}
