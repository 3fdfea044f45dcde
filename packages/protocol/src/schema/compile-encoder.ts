import type { Writer } from '../wire/writer.ts';
import { CodeGenerator, defaultExpression, emptyExpression, type NamedField } from './code-generator.ts';
import type { FieldSpec, Shape } from './fields.ts';

export type Encoder = (writer: Writer, value: unknown) => void;

export function compileEncoder(shape: Shape, version: number, flexible: boolean): Encoder {
  const generator = new CodeGenerator(version, flexible);
  return generator.link(structEncoder(generator, shape)) as Encoder;
}

function structEncoder(generator: CodeGenerator, shape: Shape): string {
  const { fixed, tagged } = generator.fieldsOf(shape);
  return generator.define('writer, value', [
    ...fixed.map((field) =>
      writeStatement(generator, field.spec, 'writer', valueExpression(generator, field)),
    ),
    ...(generator.flexible ? writeTaggedFields(generator, tagged) : []),
  ]);
}

/** Only those that the input gives: some clients misread a response with tags in its middle. */
function writeTaggedFields(generator: CodeGenerator, fields: readonly NamedField[]): string[] {
  const isGiven = ({ name }: NamedField): string => `(value.${name} !== undefined)`;
  return [
    `writer.unsignedVarint(${['0', ...fields.map(isGiven)].join(' + ')});`,
    ...fields.flatMap((field) => [
      `if ${isGiven(field)} {`,
      'const content = new Writer();',
      writeStatement(generator, field.spec, 'content', valueExpression(generator, field)),
      `writer.taggedField(${Number(field.spec.tag)}, content);`,
      '}',
    ]),
  ];
}

function valueExpression(generator: CodeGenerator, { name, spec }: NamedField): string {
  const given = `value.${name}`;
  if (generator.isNullable(spec)) return `${given} === undefined ? ${defaultExpression(spec)} : ${given}`;
  return `${given} ?? ${spec.defaultValue === null ? emptyExpression(spec.type) : defaultExpression(spec)}`;
}

function writeStatement(generator: CodeGenerator, spec: FieldSpec, writer: string, value: string): string {
  const { type, maxCharacters } = spec;
  switch (type.kind) {
    case 'string':
    case 'bytes': {
      const written = maxCharacters === undefined ? value : `(${value})?.slice(0, ${maxCharacters}) ?? null`;
      return `${writer}.${type.kind}(${written}, ${generator.flexible});`;
    }
    case 'struct': {
      const write = structEncoder(generator, type.shape);
      if (!generator.isNullable(spec)) return `${write}(${writer}, ${value});`;
      return `${generator.define('writer, value', [
        'writer.int8(value === null ? -1 : 1);',
        `if (value !== null) ${write}(writer, value);`,
      ])}(${writer}, ${value});`;
    }
    case 'array':
      return `${generator.define('writer, elements', [
        `if (elements === null) return writer.length(-1, ${generator.flexible});`,
        `writer.length(elements.length, ${generator.flexible});`,
        `for (const element of elements) ${writeStatement(generator, type.element, 'writer', 'element')}`,
      ])}(${writer}, ${value});`;
    default:
      return `${writer}.${type.kind}(${value});`;
  }
}
