export const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

interface LogMethod {
  (message: string): void;
  /** An Error goes in the field `err`. */
  (fields: object, message: string): void;
}

/** The part of pino that the broker uses. */
export interface Logger {
  readonly debug: LogMethod;
  readonly info: LogMethod;
  readonly warn: LogMethod;
  readonly error: LogMethod;
  child(fields: Record<string, unknown>): Logger;
}

/** The level below which a process logs nothing, on any of its threads. */
export interface LogThreshold {
  get(): LogLevel;
  set(level: LogLevel): void;
}
