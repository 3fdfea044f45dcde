import type { Reader } from '../wire/reader.ts';
import { CodeGenerator, defaultExpression, type NamedField, objectExpression } from './code-generator.ts';
import type { FieldSpec, Shape } from './fields.ts';

export type Decoder = (reader: Reader) => unknown;

export function compileDecoder(shape: Shape, version: number, flexible: boolean): Decoder {
  const generator = new CodeGenerator(version, flexible);
  return generator.link(structDecoder(generator, shape)) as Decoder;
}

/** One object literal with every field, so that all versions of a struct share one hidden class. */
function structDecoder(generator: CodeGenerator, shape: Shape): string {
  const { fixed, tagged } = generator.fieldsOf(shape);
  const literal = objectExpression(shape, (spec, name) =>
    fixed.some((field) => field.name === name)
      ? readExpression(generator, spec, name)
      : defaultExpression(spec),
  );
  return generator.define('reader', [
    `const value = ${literal};`,
    ...(generator.flexible ? readTaggedFields(generator, tagged) : []),
    'return value;',
  ]);
}

function readTaggedFields(generator: CodeGenerator, fields: readonly NamedField[]): string[] {
  if (fields.length === 0) return ['reader.skipTaggedFields();'];
  return [
    'for (let count = reader.unsignedVarint(); count > 0; count--) {',
    'const tag = reader.unsignedVarint();',
    'const end = reader.beginTaggedField();',
    ...fields.map(
      ({ name, spec }) =>
        `if (tag === ${Number(spec.tag)}) value.${name} = ${readExpression(generator, spec, name)};`,
    ),
    'reader.endTaggedField(end);',
    '}',
  ];
}

/** A number in an array costs little, unless it names a partition, which gets an answer of its own. */
function isEntry({ type }: FieldSpec, arrayName: string): boolean {
  return type.kind === 'struct' || type.kind === 'string' || /partition/i.test(arrayName);
}

function readExpression(generator: CodeGenerator, spec: FieldSpec, name: string): string {
  const { type } = spec;
  const lengthArguments = `${generator.flexible}, ${generator.isNullable(spec)}`;
  switch (type.kind) {
    case 'string':
    case 'bytes':
      return `reader.${type.kind}(${lengthArguments})`;
    case 'struct': {
      const read = `${structDecoder(generator, type.shape)}(reader)`;
      return generator.isNullable(spec) ? `(reader.int8() < 0 ? null : ${read})` : read;
    }
    case 'array':
      return `${generator.define('reader', [
        `const length = reader.arrayLength(${lengthArguments});`,
        'if (length === null) return null;',
        ...(isEntry(type.element, name) ? ['reader.countEntries(length);'] : []),
        'const elements = [];',
        `for (let index = 0; index < length; index++) elements.push(${readExpression(generator, type.element, name)});`,
        'return elements;',
      ])}(reader)`;
    default:
      return `reader.${type.kind}()`;
  }
}
