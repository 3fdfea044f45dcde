// The header of a WebSocket frame (RFC 6455, section 5.2).
import type { FrameSizer } from './frame-gatherer.ts';

export const MAX_HEADER_BYTES = 14;
export const MAX_PAYLOAD_BYTES = 256 * 1024 * 1024;

const FINAL_BINARY_FRAME = 0x82;
const MASKED = 0x80;
const MASK_BYTES = 4;
const END_OF_UPGRADE = '\r\n\r\n';
/** Node's own limit on the headers of a response. */
const MAX_UPGRADE_BYTES = 16 * 1024;

/** A client must mask its frames, but a mask of zeros changes nothing, so no byte is copied. */
export function frameHeader(payloadBytes: number, isClient: boolean): Buffer {
  const lengthBytes = payloadBytes < 126 ? 0 : payloadBytes < 2 ** 16 ? 2 : 8;
  const header = Buffer.allocUnsafe(2 + lengthBytes + (isClient ? MASK_BYTES : 0)).fill(0);
  header[0] = FINAL_BINARY_FRAME;
  header[1] = (isClient ? MASKED : 0) | (lengthBytes === 0 ? payloadBytes : lengthBytes === 2 ? 126 : 127);
  if (lengthBytes === 2) header.writeUInt16BE(payloadBytes, 2);
  if (lengthBytes === 8) header.writeUInt32BE(payloadBytes, 6);
  return header;
}

/** For what a client receives: the answer to its upgrade, and then frames. */
export function serverFrameSizer(): FrameSizer {
  let isUpgraded = false;
  return (start) => {
    if (isUpgraded) return frameBytes(start);
    const position = start.indexOf(END_OF_UPGRADE);
    isUpgraded = position >= 0;
    if (isUpgraded) return position + END_OF_UPGRADE.length;
    return start.length > MAX_UPGRADE_BYTES ? start.length : undefined;
  };
}

function frameBytes(start: Buffer): number | undefined {
  if (start.length < 2) return undefined;
  const shortLength = start.readUInt8(1) & ~MASKED;
  const lengthBytes = shortLength < 126 ? 0 : shortLength === 126 ? 2 : 8;
  if (start.length < 2 + lengthBytes) return undefined;
  const payloadBytes =
    lengthBytes === 0
      ? shortLength
      : lengthBytes === 2
        ? start.readUInt16BE(2)
        : Number(start.readBigUInt64BE(2));
  return 2 + lengthBytes + payloadBytes;
}
