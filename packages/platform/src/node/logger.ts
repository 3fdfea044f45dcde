import type pino from 'pino';
import { LOG_LEVELS, type Logger, type LogLevel, type LogThreshold } from '../logger.ts';
import { printableLines } from '../printable.ts';
import { load } from './lazy.ts';

export interface LoggerOptions {
  readonly level: LogLevel;
  /** On every line. */
  readonly fields: Readonly<Record<string, unknown>>;
  /** From `newSharedLevel`. It takes the place of `level`. */
  readonly sharedLevel?: Uint8Array;
  /** For a thread that logs only its bugs. The library, a quarter of its start-up, is then loaded by the first line. */
  readonly isLazy?: boolean;
}

/** Memory that every thread sees, with the position of a level in LOG_LEVELS. */
export function newSharedLevel(level: LogLevel): Uint8Array {
  const sharedLevel = new Uint8Array(new SharedArrayBuffer(1));
  thresholdIn(sharedLevel).set(level);
  return sharedLevel;
}

export function thresholdIn(sharedLevel: Uint8Array): LogThreshold {
  return {
    get: () => LOG_LEVELS[Atomics.load(sharedLevel, 0)] ?? 'silent',
    set: (level) => void Atomics.store(sharedLevel, 0, LOG_LEVELS.indexOf(level)),
  };
}

/** JSON lines on standard output, written at once, so that the last words before a crash are not lost. */
export function createNodeLogger(options: LoggerOptions): Logger {
  if (!options.isLazy) return createPino(options);
  let logger: Logger | undefined;
  const method = (name: Exclude<keyof Logger, 'child'>): Logger[typeof name] => {
    return (...line: unknown[]) => {
      logger ??= createPino(options);
      Reflect.apply(logger[name], logger, line);
    };
  };
  return {
    debug: method('debug'),
    info: method('info'),
    warn: method('warn'),
    error: method('error'),
    child: (fields) => createNodeLogger({ ...options, fields: { ...options.fields, ...fields } }),
  };
}

function createPino({ level, fields, sharedLevel }: LoggerOptions): Logger {
  const threshold = thresholdIn(sharedLevel ?? newSharedLevel(level));
  const create = load('pino') as typeof pino;
  const output = create.destination({ fd: 1, sync: true });
  return create(
    {
      level: 'trace',
      hooks: {
        logMethod(args, write, severity) {
          if (severity >= (this.levels.values[threshold.get()] ?? Infinity)) write.apply(this, args);
        },
      },
      base: fields,
      timestamp: create.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    // JSON lets some control characters through, and logs are read on terminals.
    { write: (line) => void output.write(printableLines(line)) },
  );
}
