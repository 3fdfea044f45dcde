import type pino from 'pino';
import type { Logger, LogLevel } from '../logger.ts';
import { printableLines } from '../printable.ts';
import { load } from './lazy.ts';

export interface LoggerOptions {
  readonly level: LogLevel;
  /** On every line. */
  readonly fields: Readonly<Record<string, unknown>>;
}

/** JSON lines on standard output, written at once, so that the last words before a crash are not lost. */
export function createNodeLogger({ level, fields }: LoggerOptions): Logger {
  const create = load('pino') as typeof pino;
  const output = create.destination({ fd: 1, sync: true });
  return create(
    {
      level,
      base: fields,
      timestamp: create.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    // JSON lets some control characters through, and logs are read on terminals.
    { write: (line) => void output.write(printableLines(line)) },
  );
}
