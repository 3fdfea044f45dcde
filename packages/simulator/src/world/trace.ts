import type { Scheduler } from './scheduler.ts';

export type TraceLevel = 'debug' | 'info' | 'warn' | 'error' | 'fault';

export interface TraceLine {
  readonly timeMs: number;
  readonly source: string;
  readonly level: TraceLevel;
  readonly message: string;
  readonly fields: object | undefined;
}

const MAX_LINES = 50_000;
const FNV_PRIME = 0x01000193;

/** What happened, for a reader, and a hash of it, to show that a replay is the same run. */
export class Trace {
  readonly lines: TraceLine[] = [];
  readonly #scheduler: Scheduler;
  readonly #listeners = new Set<(line: TraceLine) => void>();
  #hash = 0x811c9dc5;

  constructor(scheduler: Scheduler) {
    this.#scheduler = scheduler;
  }

  get hash(): string {
    return (this.#hash >>> 0).toString(16).padStart(8, '0');
  }

  record(source: string, level: TraceLevel, message: string, fields?: object): void {
    if (this.lines.length >= MAX_LINES) this.lines.splice(0, MAX_LINES / 2);
    const line = { timeMs: this.#scheduler.nowMs, source, level, message, fields };
    this.lines.push(line);
    for (let index = 0; index < message.length; index++) this.#mix(message.charCodeAt(index));
    this.note(message.length);
    for (const listener of this.#listeners) listener(line);
  }

  /** The listener runs inside the code that logs. Returns a function that unsubscribes. */
  onLine(listener: (line: TraceLine) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Enters the hash only: for what happens too often to be read, such as each message's size. */
  note(value: number): void {
    this.#mix(value);
    this.#mix(this.#scheduler.nowMs * 1000);
  }

  #mix(value: number): void {
    this.#hash = Math.imul(this.#hash ^ value, FNV_PRIME);
  }
}

export function hostOf({ source }: TraceLine): string {
  return source.split('/')[0] ?? source;
}

export function formatTraceLine({ timeMs, source, level, message, fields }: TraceLine): string {
  const details =
    fields &&
    JSON.stringify(fields, (_key, value: unknown) => (value instanceof Error ? value.message : value));
  return `${timeMs.toFixed(3).padStart(11)} ${source.padEnd(20)} ${level.padEnd(5)} ${message} ${details ?? ''}`.trimEnd();
}
