import { MalformedMessageError } from '../errors.ts';
import { Reader } from '../wire/reader.ts';
import { Writer } from '../wire/writer.ts';
import { compileDecoder, type Decoder } from './compile-decoder.ts';
import { compileEncoder, type Encoder } from './compile-encoder.ts';
import type { InputOfShape, Shape, ValueOfShape } from './fields.ts';
import { type Layout, layoutOf } from './resources.ts';

export interface MessageVersions {
  readonly name: string;
  /** The first and the last. */
  readonly versions: readonly [number, number];
  /** The first version with varint lengths and tagged fields, if there is one. */
  readonly flexibleSince?: number;
}

/** A versioned struct. Each version's codecs are compiled when first used. */
export class Message<Value = unknown, Input = unknown> {
  /** Only for inference: it does not exist at run time. */
  declare readonly types: { readonly value: Value; readonly input: Input };
  readonly name: string;
  readonly minVersion: number;
  readonly maxVersion: number;
  readonly shape: Shape;
  readonly #flexibleSince: number;
  readonly #decoders: (Decoder | undefined)[] = [];
  readonly #encoders: (Encoder | undefined)[] = [];
  readonly #layouts: (Layout | undefined)[] = [];

  constructor({ name, versions, flexibleSince = Infinity }: MessageVersions, shape: Shape) {
    this.name = name;
    [this.minVersion, this.maxVersion] = versions;
    this.shape = shape;
    this.#flexibleSince = flexibleSince;
  }

  isFlexible(version: number): boolean {
    return version >= this.#flexibleSince;
  }

  /** Where this version names topics, partitions, groups and transactional ids. */
  layout(version: number): Layout {
    return (this.#layouts[version] ??= layoutOf(this.shape, version));
  }

  encode(version: number, value: Input): Buffer {
    const writer = new Writer();
    this.write(version, writer, value);
    return Buffer.concat(writer.finish());
  }

  /** Ignores any bytes after the message. Throws MalformedMessageError, for an unknown version too. */
  decode(version: number, bytes: Buffer): Value {
    return this.read(version, new Reader(bytes));
  }

  write(version: number, writer: Writer, value: Input): void {
    (this.#encoders[version] ??= this.#compile(compileEncoder, version))(writer, value);
  }

  read(version: number, reader: Reader): Value {
    return (this.#decoders[version] ??= this.#compile(compileDecoder, version))(reader) as Value;
  }

  #compile<Codec>(
    compile: (shape: Shape, version: number, flexible: boolean) => Codec,
    version: number,
  ): Codec {
    if (!(version >= this.minVersion && version <= this.maxVersion)) {
      throw new MalformedMessageError(
        `${this.name} has versions ${this.minVersion} to ${this.maxVersion}, not ${version}`,
      );
    }
    return compile(this.shape, version, this.isFlexible(version));
  }
}

/** A decoded message: every field is present, with its default where the version lacks it. */
export type ValueOf<M extends Message> = M['types']['value'];
/** A message to encode: every field is optional, and those that the version lacks are dropped. */
export type InputOf<M extends Message> = M['types']['input'];

export function defineMessage<S extends Shape>(
  definition: MessageVersions & { readonly fields: S },
): Message<ValueOfShape<S>, InputOfShape<S>> {
  return new Message(definition, definition.fields);
}
