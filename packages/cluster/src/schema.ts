// Plain JavaScript and other languages call the cluster too, so what the types promise is checked at run time.
// Each schema's message completes the sentence "… must be". A schema only checks: it changes nothing.
import { inspect, types } from 'node:util';
import * as v from 'valibot';
import { InvalidInputError } from './failure.ts';

export type Schema<T = unknown> = v.GenericSchema<T>;
export type Entries = Readonly<Record<string, Schema>>;
export type Fields<E extends Entries> = Readonly<v.InferOutput<v.StrictObjectSchema<E, undefined>>>;
export type TypeOf<S extends Schema> = v.InferOutput<S>;

const MAX_INT32 = 2 ** 31 - 1;
/** Valibot's records pass over these, though a header may have any name. */
const SKIPPED_KEYS = ['__proto__', 'constructor', 'prototype'];

export function refuse(name: string, expected: string, value: unknown): never {
  if (types.isPromise(value)) throw new InvalidInputError(`${name} is a promise: await it first.`);
  const shown = inspect(value, { breakLength: Infinity, depth: 1, maxArrayLength: 5, maxStringLength: 100 });
  throw new InvalidInputError(`${name} must be ${expected}, not ${shown}.`);
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === '[object Object]';
}

/** Valibot takes an array, a map or a promise for an object. */
function onlyObject<T>(schema: Schema<T>): Schema<T> {
  return v.pipe(v.any(), v.check(isObject, 'an object'), schema);
}

export function anyText(): Schema<string> {
  return v.string('a string');
}

export function text(): Schema<string> {
  const message = 'a string that is not empty';
  return v.pipe(v.string(message), v.nonEmpty(message));
}

export function integer(min: number, max = MAX_INT32): Schema<number> {
  const message = `a whole number from ${min} to ${max}`;
  return v.pipe(v.number(message), v.integer(message), v.minValue(min, message), v.maxValue(max, message));
}

/** An offset, a time or a count that may pass 32 bits. */
export function long(min = 0): Schema<number> {
  return integer(min, Number.MAX_SAFE_INTEGER);
}

export function flag(): Schema<boolean> {
  return v.boolean('true or false');
}

export function choice<const T extends string>(choices: readonly T[]): Schema<T> {
  return v.picklist(choices, `one of ${choices.join(', ')}`);
}

export function list<T>(item: Schema<T>): Schema<readonly T[]> {
  return v.array(item, 'an array');
}

/** An object with any keys. */
export function dictionary<T>(value: Schema<T>): Schema<Readonly<Record<string, T>>> {
  const checkSkipped = (given: Record<string, unknown>): void => {
    for (const key of SKIPPED_KEYS)
      if (Object.hasOwn(given, key)) checkInput(value, given[key], `The value of '${key}'`);
  };
  return onlyObject(
    v.pipe(withRule(v.any(), checkSkipped), v.record(v.string(), value)) as Schema<Record<string, T>>,
  );
}

/** An object with these keys and no others. */
export function fields<E extends Entries>(entries: E): Schema<Fields<E>> {
  const explain = ({ input, expected, path }: v.StrictObjectIssue): string => {
    if (expected === 'never')
      return `has no '${String(input)}'. It takes ${Object.keys(entries).join(', ') || 'nothing'}.`;
    const missing = entries[String(path?.[0].key)];
    return (missing && v.safeParse(missing, undefined).issues?.[0].message) ?? 'given';
  };
  return onlyObject(v.strictObject(entries, explain) as Schema<Fields<E>>);
}

export function either<const Options extends readonly Schema[]>(
  options: Options,
  expected: string,
): Schema<TypeOf<Options[number]>> {
  return v.union(options, expected);
}

export function nullable<T>(schema: Schema<T>): Schema<T | null> {
  return v.nullable(schema);
}

/** Gives a field its description in the OpenAPI document. */
export function about<T>(schema: Schema<T>, description: string): Schema<T> {
  return v.pipe(schema, v.description(description));
}

export function optional<T>(schema: Schema<T>, description?: string): v.OptionalSchema<Schema<T>, undefined> {
  return v.optional(description === undefined ? schema : about(schema, description));
}

/** Adds a rule that a schema cannot state. `check` throws an error of its own. */
export function withRule<T>(schema: Schema<T>, check: (value: T) => void): Schema<T> {
  const holds = (value: T): boolean => {
    check(value);
    return true;
  };
  return v.pipe(schema, v.check(holds));
}

/** Of a union's options, the one that matched furthest has the most to say. */
function pinpoint(issue: v.GenericIssue): { keys: unknown[]; issue: v.GenericIssue } {
  const keys = issue.path?.map(({ key }) => key) ?? [];
  const inner = issue.issues?.find(({ path }) => path !== undefined);
  if (!inner) return { keys, issue };
  const found = pinpoint(inner);
  return { keys: [...keys, ...found.keys], issue: found.issue };
}

function formatKey(key: unknown): string {
  return typeof key === 'string' && /^\w+$/.test(key) ? `.${key}` : `[${inspect(key)}]`;
}

/** Throws one sentence about the first mistake, in which `name` stands for the whole value. */
export function checkInput<T>(schema: Schema<T>, value: unknown, name: string): asserts value is T {
  const { issues } = v.safeParse(schema, value, { abortEarly: true });
  if (!issues) return;
  const { keys, issue } = pinpoint(issues[0]);
  const isUnknownKey = issue.expected === 'never';
  const place = name + (isUnknownKey ? keys.slice(0, -1) : keys).map(formatKey).join('');
  if (isUnknownKey) throw new InvalidInputError(`${place} ${issue.message}`);
  refuse(place, issue.message, issue.input);
}
