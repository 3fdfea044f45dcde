import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { partitionName, type TopicPartition } from '@odradek/client';
import { decodeText, messageOf, UserError } from '@odradek/platform';

const MAX_INT32 = 2 ** 31 - 1;

/** `-` is standard input. */
export async function readInput(path: string): Promise<Buffer> {
  try {
    return await (path === '-' ? buffer(process.stdin) : readFile(path));
  } catch (error) {
    throw new UserError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

export async function readJsonFile(path: string): Promise<JsonValue> {
  const text = decodeText(await readInput(path));
  let root: JsonValue;
  try {
    root = new JsonValue(JSON.parse(text), path, '');
  } catch (error) {
    throw new UserError(`${path} is not JSON: ${withLineNumber(messageOf(error), text)}`);
  }
  const version = root.field('version');
  if (!version.isMissing && version.integer() !== 1)
    throw version.mustBe('1, the only version of this format');
  return root;
}

function withLineNumber(message: string, text: string): string {
  return message
    .replace(
      /at position (\d+).*/,
      (_, position: string) => `at line ${text.slice(0, Number(position)).split('\n').length}`,
    )
    .replaceAll(/\s+/g, ' ');
}

/** A part of a JSON file. When it is not what is asked for, the error says where in the file it is. */
export class JsonValue {
  readonly #value: unknown;
  readonly #file: string;
  readonly #place: string;

  constructor(value: unknown, file: string, place: string) {
    this.#value = value;
    this.#file = file;
    this.#place = place;
  }

  get isMissing(): boolean {
    return this.#value === undefined || this.#value === null;
  }

  field(name: string): JsonValue {
    if (typeof this.#value !== 'object' || this.#value === null || Array.isArray(this.#value))
      throw this.mustBe('an object');
    return new JsonValue(
      (this.#value as Record<string, unknown>)[name],
      this.#file,
      `${this.#place}.${name}`,
    );
  }

  items(): JsonValue[] {
    if (!Array.isArray(this.#value) || this.#value.length === 0)
      throw this.mustBe('a list that is not empty');
    return this.#value.map((item, index) => new JsonValue(item, this.#file, `${this.#place}[${index}]`));
  }

  text(): string {
    if (typeof this.#value !== 'string' || !/^.{1,4096}$/.test(this.#value))
      throw this.mustBe('a name in quotes');
    return this.#value;
  }

  integer(): number {
    const value = this.#value;
    if (typeof value === 'number' && Number.isInteger(value) && value >= 0 && value <= MAX_INT32)
      return value;
    throw this.mustBe('a whole number, without quotes');
  }

  topicPartition(): TopicPartition {
    return { topic: this.field('topic').text(), partition: this.field('partition').integer() };
  }

  mustBe(what: string): UserError {
    const found = this.#value === undefined ? 'missing' : JSON.stringify(this.#value).slice(0, 60);
    return new UserError(
      `${this.#file}: ${this.#place.slice(1) || 'the content'} must be ${what}, but is ${found}`,
    );
  }
}

export function checkNoRepeats(partitions: readonly TopicPartition[], path: string): void {
  const seen = new Set<string>();
  for (const name of partitions.map(partitionName)) {
    if (seen.has(name)) throw new UserError(`${path} lists ${name} twice`);
    seen.add(name);
  }
}
