export const ZERO_UUID = 'AAAAAAAAAAAAAAAAAAAAAA';

export type FieldType =
  | {
      readonly kind:
        'boolean' | 'int8' | 'int16' | 'uint16' | 'int32' | 'int64' | 'float64' | 'uuid' | 'string' | 'bytes';
    }
  | { readonly kind: 'array'; readonly element: FieldSpec }
  | { readonly kind: 'struct'; readonly shape: Shape };

type Scalar = number | string | boolean | null;

export interface FieldSpec {
  readonly type: FieldType;
  readonly sinceVersion: number;
  readonly untilVersion: number;
  readonly nullableSinceVersion: number;
  /** When undefined: zero, false or empty. */
  readonly defaultValue?: Scalar;
  readonly tag?: number;
  readonly maxCharacters?: number;
}

/** One field of a message. It decodes to a `Value`, and encodes from an `Input`. */
export class Field<Value = unknown, Input = Value> {
  /** Only for inference: it does not exist at run time. */
  declare readonly types: { readonly value: Value; readonly input: Input };
  readonly spec: FieldSpec;

  constructor(spec: FieldSpec) {
    this.spec = spec;
  }

  /** The first version that has the field. */
  since(version: number): Field<Value, Input> {
    return new Field({ ...this.spec, sinceVersion: version });
  }

  /** The last version that has the field. */
  until(version: number): Field<Value, Input> {
    return new Field({ ...this.spec, untilVersion: version });
  }

  /** Null is written as empty in the versions before `sinceVersion`. */
  nullable(sinceVersion = 0): Field<Value | null, Input | null> {
    return new Field({ ...this.spec, nullableSinceVersion: sinceVersion });
  }

  /** Written when the input leaves the field out, and read when the version lacks it. */
  default(value: Value & Scalar): Field<Value, Input> {
    return new Field({ ...this.spec, defaultValue: value });
  }

  /** A string that is cut short when written, if need be. */
  clipped(maxCharacters: number): Field<Value, Input> {
    return new Field({ ...this.spec, maxCharacters });
  }

  /** Makes it a tagged field, which is sent only when the input gives it. */
  tagged(tag: number): Field<Value, Input> {
    return new Field({ ...this.spec, tag });
  }
}

/** Fields by name, in the order in which they are sent. */
export type Shape = Readonly<Record<string, { readonly spec: FieldSpec; readonly types: Field['types'] }>>;

// The intersections make editors and errors show the fields instead of these names.
export type ValueOfShape<S extends Shape> = { -readonly [K in keyof S]: S[K]['types']['value'] } & {};
export type InputOfShape<S extends Shape> = { [K in keyof S]?: S[K]['types']['input'] } & {};

function field<Value, Input = Value>(type: FieldType): Field<Value, Input> {
  return new Field({ type, sinceVersion: 0, untilVersion: Infinity, nullableSinceVersion: Infinity });
}

export const boolean = field<boolean>({ kind: 'boolean' });
export const int8 = field<number>({ kind: 'int8' });
export const int16 = field<number>({ kind: 'int16' });
export const uint16 = field<number>({ kind: 'uint16' });
export const int32 = field<number>({ kind: 'int32' });
export const int64 = field<number>({ kind: 'int64' });
export const float64 = field<number>({ kind: 'float64' });
export const uuid = field<string>({ kind: 'uuid' });
export const string = field<string>({ kind: 'string' });
export const bytes = field<Buffer>({ kind: 'bytes' });
/** Record batches, which the codecs carry without looking inside. */
export const records = field<Buffer, Buffer | readonly Buffer[]>({ kind: 'bytes' });
/** A string that may be null, and is null by default. */
export const optionalString = string.nullable().default(null);

export function struct<S extends Shape>(shape: S): Field<ValueOfShape<S>, InputOfShape<S>> {
  return field({ kind: 'struct', shape });
}

export function array<Value, Input>(element: Field<Value, Input>): Field<Value[], readonly Input[]> {
  return field({ kind: 'array', element: element.spec });
}

export function structs<S extends Shape>(shape: S): Field<ValueOfShape<S>[], readonly InputOfShape<S>[]> {
  return field({ kind: 'array', element: struct(shape).spec });
}
