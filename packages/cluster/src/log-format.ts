import { printable } from '@odradek/platform';

interface LogRecord {
  readonly time?: string;
  readonly level?: string;
  readonly msg?: string;
  readonly broker?: number;
  readonly thread?: string;
  readonly err?: { readonly stack?: string };
}

function parseRecord(raw: string): LogRecord {
  try {
    return raw.startsWith('{') ? (JSON.parse(raw) as LogRecord) : {};
  } catch {
    return {};
  }
}

/** Quoted where it could pass for further fields. */
function formatValue(value: unknown): string {
  return typeof value === 'string' && !/[\s="]/.test(value) ? value : JSON.stringify(value);
}

/** Names are any client's choice, so a record is one line, and the lines of its error are indented below it. */
function formatRecord(brokerId: number, record: LogRecord): string {
  const { time = '', level = '', msg = '', broker, thread = 'main', err, ...fields } = record;
  const details = Object.entries(fields).map(([key, value]) => ` ${key}=${formatValue(value)}`);
  const head = `${time} broker ${brokerId} ${level.toUpperCase().padEnd(5)} [${thread}] ${msg}${details.join('')}`;
  const stack = err ? (err.stack ?? JSON.stringify(err)).split('\n') : [];
  return [head, ...stack.map((line) => `  | ${line}`)].map(printable).join('\n');
}

/** A line of a broker's log, for people. It has no time if it is no record. */
export function formatLogLine(brokerId: number, raw: string): { time: string | undefined; text: string } {
  const record = parseRecord(raw);
  const text = record.time ? formatRecord(brokerId, record) : `broker ${brokerId} ${printable(raw)}`;
  return { time: record.time, text };
}
