import { InvalidArgumentError } from '@commander-js/extra-typings';

const MAX_INT32 = 2 ** 31 - 1;

/** Flags that are missing, or make no sense together. The exit code is 2. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** A parser for a flag's value. */
export function integer(min: number, max = MAX_INT32): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (/^\s*[-+]?\d+\s*$/.test(text) && value >= min && value <= max) return value;
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

export const nonNegativeLong = integer(0, Number.MAX_SAFE_INTEGER);

export function commaList(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter((item) => item !== '');
}

export function idList(text: string): number[] {
  const ids = commaList(text).map(integer(0));
  if (ids.length === 0 || new Set(ids).size < ids.length) {
    throw new InvalidArgumentError('It must list different numbers, such as 1,2,3.');
  }
  return ids;
}

/** The parser for a flag that may be given several times. */
export function repeated(value: string, previous: readonly string[] = []): string[] {
  return [...previous, value];
}

export function splitAssignment(text: string, flag: string): [key: string, value: string] {
  const separator = text.indexOf('=');
  if (separator < 1) throw new UsageError(`${flag} takes key=value, not "${text}"`);
  return [text.slice(0, separator).trim(), text.slice(separator + 1)];
}

export function flagName(key: string): string {
  return `--${key.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** The one of `keys` that was given. */
export function exactlyOne<Options, Key extends keyof Options & string>(
  options: Options,
  keys: readonly Key[],
): Key {
  const [key, other] = keys.filter((candidate) => options[candidate] !== undefined);
  if (!key) throw new UsageError(`give one of ${keys.map(flagName).join(', ')}`);
  if (other) throw new UsageError(`${flagName(key)} cannot be used with ${flagName(other)}`);
  return key;
}

/** Refuses the flags that `action` would ignore. `applicability` lists the actions that each flag is for. */
export function checkFlagsFit<Options, Action extends string>(
  options: Options,
  action: Action,
  applicability: { readonly [Key in keyof Options]?: readonly Action[] },
): void {
  for (const key of Object.keys(applicability) as (keyof Options & string)[]) {
    if (options[key] !== undefined && !applicability[key]?.includes(action)) {
      throw new UsageError(`${flagName(key)} cannot be used with ${flagName(action)}`);
    }
  }
}

export function required<Options, Key extends keyof Options & string>(
  options: Options,
  key: Key,
  action: string,
): NonNullable<Options[Key]> {
  const value = options[key];
  if (value === undefined || value === null)
    throw new UsageError(`${flagName(action)} needs ${flagName(key)}`);
  return value;
}
