import assert from 'node:assert/strict';
import { types } from 'node:util';
import type { NewRecord } from '../api.ts';
import type { IdPlace } from '../check-api.ts';
import { InvalidInputError } from '../failure.ts';
import { isObject, refuse } from '../schema.ts';
import { contentsOf, generateRecord, idOf, textOf } from './identity.ts';
import type { Settings } from './settings.ts';
import { shortened } from './verdict.ts';

const GENERATED_BATCH_SIZE = 12;
/** One batch with no fault, and up to three for each of the nine faults of the longest schedule. */
const BATCH_COUNT = 28;
const MIN_RECORD_COUNT = 24;
const MAX_RECORD_COUNT = 100_000;

export interface InputRecord {
  readonly id: string;
  readonly key: string | undefined;
  readonly record: NewRecord;
}

function identify(given: unknown, index: number, place: IdPlace): InputRecord {
  const record = typeof given === 'string' || types.isUint8Array(given) ? { value: given } : given;
  if (!isObject(record)) refuse(`Input record ${index + 1}`, 'text, bytes or an object', given);
  const contents = contentsOf(record);
  const id = idOf(contents, place);
  if (id === undefined) {
    const advice = place.startsWith('json:')
      ? `Its value must be valid JSON with that field, and is: ${shortened(textOf(contents.value) ?? 'null')}`
      : 'Say where the input holds its ids, such as json:id.';
    throw new InvalidInputError(`Input record ${index + 1} has no id in its ${place}. ${advice}`);
  }
  return { id, key: textOf(contents.key), record };
}

/** The records to feed, dealt out in batches. */
export class Input {
  readonly #remaining: InputRecord[];
  readonly #batchSize: number;
  readonly #isGenerated: boolean;

  constructor({ records, inputId }: Settings) {
    assert(inputId, 'An application that reads has ids');
    const all =
      records ??
      Array.from({ length: BATCH_COUNT * GENERATED_BATCH_SIZE }, (_, index) =>
        generateRecord(index + 1, inputId),
      );
    if (all.length < MIN_RECORD_COUNT || all.length > MAX_RECORD_COUNT)
      throw new InvalidInputError(
        `The input must have ${MIN_RECORD_COUNT} to ${MAX_RECORD_COUNT} records, not ${all.length}.`,
      );
    this.#remaining = all.map((record, index) => identify(record, index, inputId));
    this.#batchSize = Math.max(Math.floor(all.length / BATCH_COUNT), 1);
    this.#isGenerated = records === undefined;

    const numbers = new Map<string, number>();
    for (const [index, { id }] of this.#remaining.entries()) {
      const earlier = numbers.get(id);
      if (earlier)
        throw new InvalidInputError(
          `Input records ${earlier} and ${index + 1} have the same ${inputId}, so their outputs could not be told apart.`,
        );
      numbers.set(id, index + 1);
    }
  }

  /** Empty once all have been taken. */
  takeBatch(): InputRecord[] {
    return this.#remaining.splice(0, this.#batchSize);
  }

  /** A user's records are all fed, since any of them may be the one that the application trips on. */
  takeRest(): InputRecord[] {
    return this.#isGenerated ? [] : this.#remaining.splice(0);
  }
}
