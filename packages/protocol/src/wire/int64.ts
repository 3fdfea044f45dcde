const TWO_TO_32 = 2 ** 32;
const TWO_TO_63 = 2 ** 63;

/** Exact for safe integers, and the nearest number beyond them. */
export function readInt64(buffer: Buffer, position: number): number {
  return buffer.readInt32BE(position) * TWO_TO_32 + buffer.readUInt32BE(position + 4);
}

/** Saturates, so that Java's Long.MAX_VALUE, which reads as 2^63, is written back as it came. */
export function writeInt64(buffer: Buffer, value: number, position: number): void {
  if (value >= TWO_TO_63) {
    buffer.writeInt32BE(0x7fffffff, position);
    buffer.writeInt32BE(-1, position + 4);
    return;
  }
  const bounded = Math.max(Math.trunc(value), -TWO_TO_63);
  buffer.writeInt32BE(Math.floor(bounded / TWO_TO_32), position);
  buffer.writeUInt32BE(bounded >>> 0, position + 4);
}
