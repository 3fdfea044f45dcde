import { FAILURE_KINDS, IN_SCOPE, OPERATIONS } from '@odradek/cluster';
import { code, table } from './markdown.ts';

export function operationTables(): Record<string, string> {
  const failures = Object.entries(FAILURE_KINDS).map(([kind, { status, meaning }]) => [
    String(status),
    code(kind),
    meaning,
  ]);
  const operations = Object.entries(OPERATIONS).map(([name, { summary }]) => [
    code(name),
    summary,
    name in IN_SCOPE ? 'Yes' : '',
  ]);
  return {
    failures: table(
      ['Status', '`error`', 'Meaning'],
      [...failures, ['403', '`forbidden`', 'The token is wrong.']].sort(),
    ),
    operations: table(['Operation', 'What it does', 'In a scope'], operations),
  };
}
