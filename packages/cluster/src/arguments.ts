import type { Broker, Fault } from './api.ts';
import { isObject, refuse } from './schema.ts';

/** A broker's or a fault's handle becomes its id. Anything else is left for the schema to judge. */
export function idOf<Other>(value: Broker | Fault | Other): number | Other {
  return isObject(value) && typeof value.id === 'number' ? value.id : (value as Other);
}

/** For spreading, which would make nothing of a promise or a number. */
export function spreadable<Options extends object | undefined>(options: Options): Options {
  return options === undefined || isObject(options) ? options : refuse('options', 'an object', options);
}
