import { ErrorCode } from '../error-codes.ts';
import { KafkaError } from '../errors.ts';

export interface Codec {
  /** A codec that has no levels passes over `level`. */
  compress(data: Buffer, level?: number): Buffer;
  /** Throws DecompressionLimitError rather than make more than `maxBytes`, and anything at all for bad input. */
  decompress(data: Buffer, maxBytes: number): Buffer;
}

export class DecompressionLimitError extends KafkaError {
  constructor(maxBytes: number) {
    super(ErrorCode.MESSAGE_TOO_LARGE, `The batch decompresses to more than ${maxBytes} bytes`);
  }
}

/** A part costs a call into a library, however little it holds, so the limit on bytes bounds their number too. */
export function maxPartCount(maxBytes: number): number {
  return Math.max(maxBytes / 1024, 256);
}

/** Inflates the parts of a stream one by one, giving each what is left of the limit. */
export function inflateParts<Part>(
  parts: Iterable<Part>,
  maxBytes: number,
  inflate: (part: Part, roomBytes: number) => Buffer | undefined,
): Buffer {
  const outputs: Buffer[] = [];
  let roomBytes = maxBytes;
  let partsLeft = maxPartCount(maxBytes);
  for (const part of parts) {
    if (--partsLeft < 0) throw new DecompressionLimitError(maxBytes);
    const output = inflate(part, roomBytes);
    if (!output || output.length > roomBytes) throw new DecompressionLimitError(maxBytes);
    roomBytes -= output.length;
    if (output.length > 0) outputs.push(output);
  }
  return outputs.length === 1 && outputs[0] ? outputs[0] : Buffer.concat(outputs);
}

/** Like `subarray`, but throws rather than stop short. */
export function slice(data: Buffer, start: number, lengthBytes: number): Buffer {
  if (start + lengthBytes > data.length) throw new Error('the stream ends early');
  return data.subarray(start, start + lengthBytes);
}
