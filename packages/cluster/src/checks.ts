import { inspect, types } from 'node:util';
import { UserError } from '@odradek/platform';

// Plain JavaScript calls the library too, so what the types promise is checked again at run time.

export function refuse(name: string, expected: string, value: unknown): never {
  if (types.isPromise(value)) throw new UserError(`${name} is a promise: await it first.`);
  throw new UserError(`${name} must be ${expected}, not ${inspect(value, { breakLength: Infinity })}.`);
}

export function checkInteger(name: string, value: unknown, min: number, max = 2 ** 31 - 1): void {
  if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) return;
  refuse(name, `a whole number from ${min} to ${max}`, value);
}

export function checkText(name: string, value: unknown): void {
  if (typeof value !== 'string' || value === '') refuse(name, 'a string that is not empty', value);
}

export function checkChoice(name: string, value: unknown, choices: readonly string[]): void {
  if (!choices.some((choice) => choice === value)) refuse(name, `one of ${choices.join(', ')}`, value);
}

export function checkObject(name: string, value: unknown): asserts value is Record<string, unknown> {
  const isObject = typeof value === 'object' && value !== null;
  if (!isObject || Array.isArray(value) || types.isPromise(value)) refuse(name, 'an object', value);
}

export function checkBoolean(name: string, value: unknown): void {
  if (typeof value !== 'boolean') refuse(name, 'true or false', value);
}

/** The id, if `value` is one or is a broker's handle. */
export function brokerIdOf(value: unknown): number | undefined {
  const id = typeof value === 'object' && value !== null && 'id' in value ? value.id : value;
  return typeof id === 'number' ? id : undefined;
}

export type Check = (name: string, value: unknown) => void;

/** Checks each field that is set, and refuses those that have no check. */
export function checkFields(name: string, value: unknown, checks: Readonly<Record<string, Check>>): void {
  checkObject(name, value);
  for (const [key, field] of Object.entries(value)) {
    const check = Object.hasOwn(checks, key) ? checks[key] : undefined;
    if (!check) throw new UserError(`${name} has no '${key}'. It takes ${Object.keys(checks).join(', ')}.`);
    if (field !== undefined) check(`${name}.${key}`, field);
  }
}
