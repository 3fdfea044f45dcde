import type { ValueType } from './value-types.ts';

export interface KeyDefinition<T = unknown, Default extends string | undefined = string | undefined> {
  readonly type: ValueType<T>;
  readonly default: Default;
  readonly summary: string;
  /** Whether it can be changed on a running broker, for that broker or for all. */
  readonly isDynamic: boolean;
}

const define =
  (isDynamic: boolean) =>
  <T, Default extends string | undefined>(
    type: ValueType<T>,
    fallback: Default,
    summary: string,
  ): KeyDefinition<T, Default> => ({ type, default: fallback, summary, isDynamic });
export const fixed = define(false);
export const dynamic = define(true);
