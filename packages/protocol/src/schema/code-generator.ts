import { Writer } from '../wire/writer.ts';
import { type FieldSpec, type FieldType, type Shape, ZERO_UUID } from './fields.ts';

export interface NamedField {
  readonly name: string;
  readonly spec: FieldSpec;
}

/**
 * What the generators of decoders and encoders share. Each turns one version of a schema into straight-line
 * JavaScript, so that no version is tested and no schema is walked while messages flow.
 */
export class CodeGenerator {
  readonly version: number;
  /** Flexible versions have varint lengths, and end each struct with its tagged fields. */
  readonly flexible: boolean;
  readonly #functions: string[] = [];

  constructor(version: number, flexible: boolean) {
    this.version = version;
    this.flexible = flexible;
  }

  isNullable(spec: FieldSpec): boolean {
    return this.version >= spec.nullableSinceVersion;
  }

  /** The fields that this version has: those at fixed places, and the tagged ones in the order of their tags. */
  fieldsOf(shape: Shape): { fixed: NamedField[]; tagged: NamedField[] } {
    const present = Object.entries(shape)
      .map(([name, { spec }]) => ({ name, spec }))
      .filter(({ spec }) => spec.sinceVersion <= this.version && this.version <= spec.untilVersion);
    return {
      fixed: present.filter(({ spec }) => spec.tag === undefined),
      tagged: present
        .filter(({ spec }) => spec.tag !== undefined)
        .sort((a, b) => Number(a.spec.tag) - Number(b.spec.tag)),
    };
  }

  /** Adds a function, and returns its name. */
  define(parameters: string, statements: readonly string[]): string {
    const name = `f${this.#functions.length}`;
    this.#functions.push(`function ${name}(${parameters}) {\n${statements.join('\n')}\n}`);
    return name;
  }

  /** Evaluates the functions, and returns the one named. */
  link(name: string): unknown {
    const source = `'use strict';\n${this.#functions.join('\n')}\nreturn ${name};`;
    // eslint-disable-next-line @typescript-eslint/no-implied-eval -- the source comes from schemas, never from input
    const build = new Function('Writer', 'NO_BYTES', source) as (...scope: unknown[]) => unknown;
    return build(Writer, Buffer.alloc(0));
  }
}

export function defaultExpression(spec: FieldSpec): string {
  return spec.defaultValue === undefined ? emptyExpression(spec.type) : JSON.stringify(spec.defaultValue);
}

export function emptyExpression(type: FieldType): string {
  switch (type.kind) {
    case 'boolean':
      return 'false';
    case 'uuid':
      return `'${ZERO_UUID}'`;
    case 'string':
      return `''`;
    case 'bytes':
      return 'NO_BYTES';
    case 'array':
      return '[]';
    case 'struct':
      return objectExpression(type.shape, defaultExpression);
    default:
      return '0';
  }
}

export function objectExpression(
  shape: Shape,
  expressionFor: (spec: FieldSpec, name: string) => string,
): string {
  const properties = Object.entries(shape).map(([name, { spec }]) => `${name}: ${expressionFor(spec, name)}`);
  return `{ ${properties.join(', ')} }`;
}
