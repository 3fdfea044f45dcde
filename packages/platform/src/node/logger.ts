import type pino from 'pino';
import type { Logger, LogLevel } from '../logger.ts';
import { load } from './lazy.ts';

export interface LoggerOptions {
  readonly level: LogLevel;
  /** On every line. */
  readonly fields: Readonly<Record<string, unknown>>;
}

/** JSON lines on standard output, written at once, so that the last words before a crash are not lost. */
export function createNodeLogger({ level, fields }: LoggerOptions): Logger {
  const create = load('pino') as typeof pino;
  return create(
    {
      level,
      base: fields,
      timestamp: create.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    create.destination({ fd: 1, sync: true }),
  );
}
