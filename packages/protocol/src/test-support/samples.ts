import * as apis from '../apis/index.ts';
import type { Api } from '../schema/api.ts';
import type { FieldSpec, Shape } from '../schema/fields.ts';
import type { Message } from '../schema/message.ts';

export const ALL_APIS: Api[] = Object.values(apis);

export const versionsOf = ({ minVersion, maxVersion }: Api | Message) =>
  Array.from({ length: maxVersion - minVersion + 1 }, (_, index) => minVersion + index);

/** A frame as a FrameReader would give it. */
export const withoutLength = (parts: Buffer[]) => Buffer.concat(parts).subarray(4);

/**
 * A value with every field that the version has, no two neighbours alike and none at its default.
 * With `nulls`, nullable leaves are null instead; with `nullArrays`, nullable arrays too.
 */
export function sample(shape: Shape, version: number, variant: 'full' | 'nulls' | 'nullArrays' = 'full') {
  let counter = 10;
  const struct = (fields: Shape): Record<string, unknown> =>
    Object.fromEntries(
      Object.entries(fields)
        .filter(([, { spec }]) => spec.sinceVersion <= version && version <= spec.untilVersion)
        .filter(([, { spec }]) => variant === 'full' || spec.tag === undefined)
        .map(([name, { spec }]) => [name, value(spec)]),
    );
  const value = ({ type, nullableSinceVersion, defaultValue }: FieldSpec): unknown => {
    const isNull = variant === 'nullArrays' || (variant === 'nulls' && type.kind !== 'array');
    if (isNull && version >= nullableSinceVersion) return null;
    const number = counter++;
    const sign = number % 2 === 0 ? 1 : -1;
    if (type.kind === 'struct') return struct(type.shape);
    if (type.kind === 'array') return [value(type.element), value(type.element)];
    return {
      boolean: !defaultValue,
      int8: sign * (10 + (number % 100)),
      int16: sign * (300 + number),
      uint16: 40_000 + number,
      int32: sign * (2 ** 30 + number),
      int64: sign * (2 ** 52 + number),
      float64: sign * (number + 0.5),
      uuid: Buffer.alloc(16, number).toString('base64url'),
      string: `žluťoučký 🐛 ${'x'.repeat(number % 7 === 0 ? 200 : 0)}${number}`,
      bytes: Buffer.alloc(number % 3 === 0 ? 1500 : 5, number),
    }[type.kind];
  };
  return struct(shape);
}
