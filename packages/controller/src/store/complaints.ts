/** Hears of the znodes that cannot be read. A logger will do. */
export interface Complaints {
  warn(message: string): void;
  error(message: string): void;
}
