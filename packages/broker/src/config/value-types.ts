/** Thrown by a parser. Its message completes the sentence "it must be ...". */
export class ValueError extends Error {}

export interface ValueType<T> {
  /** As Kafka's ConfigDef names it. */
  readonly name: 'boolean' | 'string' | 'short' | 'int' | 'long' | 'double' | 'list' | 'class' | 'password';
  parse(text: string): T;
}

export const LONG_MAX = '9223372036854775807';
export const INT_MAX = '2147483647';

function integer(name: 'short' | 'int' | 'long', min: number, max: bigint): ValueType<number> {
  return {
    name,
    parse(text) {
      if (!/^[+-]?\d+$/.test(text)) throw new ValueError('a whole number');
      if (BigInt(text) > max) throw new ValueError(`at most ${max}`);
      if (Number(text) < min) throw new ValueError(`at least ${min}`);
      return Math.min(Number(text), Number.MAX_SAFE_INTEGER);
    },
  };
}

export const int = (min: number, max = Number(INT_MAX)): ValueType<number> =>
  integer('int', min, BigInt(max));
export const short = (min: number): ValueType<number> => integer('short', min, 32767n);
export const long = (min: number): ValueType<number> => integer('long', min, BigInt(LONG_MAX));
export const port = int(0, 65535);

export const gzipLevel: ValueType<number> = {
  name: 'int',
  parse(text) {
    if (!/^(-1|[1-9])$/.test(text)) throw new ValueError('from 1 to 9, or -1 for the default');
    return Number(text);
  },
};

export function double(range: string, isInRange: (value: number) => boolean): ValueType<number> {
  return {
    name: 'double',
    parse(text) {
      const value = /^[\d.+eE-]+$/.test(text) ? Number(text) : NaN;
      if (Number.isNaN(value) || !isInRange(value)) throw new ValueError(range);
      return value;
    },
  };
}

export const ratio = double('a number from 0 to 1', (value) => value >= 0 && value <= 1);

export const boolean: ValueType<boolean> = {
  name: 'boolean',
  parse(text) {
    if (!/^(true|false)$/i.test(text)) throw new ValueError('true or false');
    return text.toLowerCase() === 'true';
  },
};

export const string: ValueType<string> = { name: 'string', parse: (text) => text };
export const password: ValueType<string> = { name: 'password', parse: (text) => text };

export function oneOf<const T extends string>(...choices: T[]): ValueType<T> {
  return {
    name: 'string',
    parse(text) {
      const choice = choices.find((candidate) => candidate === text);
      if (choice === undefined)
        throw new ValueError(choices.length > 1 ? `one of ${choices.join(', ')}` : choices.join());
      return choice;
    },
  };
}

export function splitList(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter((item) => item !== '');
}

export function listOf<T>(item: ValueType<T>): ValueType<T[]> {
  return { name: 'list', parse: (text) => splitList(text).map((part) => item.parse(part)) };
}

/** Why `text` is no value for `key`, or undefined if it is one. */
export function valueProblem(key: string, type: ValueType<unknown>, text: string): string | undefined {
  try {
    type.parse(text.trim());
    return undefined;
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    return `Invalid value ${JSON.stringify(text)} for ${key}: it must be ${error.message}`;
  }
}
