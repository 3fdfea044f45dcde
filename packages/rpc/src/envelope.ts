export type Envelope =
  | { readonly kind: 'request'; readonly id: number; readonly method: string; readonly body: unknown }
  | { readonly kind: 'notice'; readonly method: string; readonly body: unknown }
  | { readonly kind: 'response'; readonly id: number; readonly body: unknown }
  | { readonly kind: 'error'; readonly id: number; readonly message: string; readonly isUserError: boolean };

const LENGTH_BYTES = 4;
const NO_JSON = Buffer.alloc(LENGTH_BYTES);

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

export function payloadOf(envelope: Envelope): readonly Uint8Array[] | undefined {
  const payload = envelope.kind !== 'error' && isRecord(envelope.body) ? envelope.body.payload : undefined;
  return Array.isArray(payload) ? (payload as Uint8Array[]) : undefined;
}

/** The length of the JSON, the JSON, then the payload, which is not copied. */
export function encodeEnvelope(envelope: Envelope): Uint8Array[] {
  const payload = payloadOf(envelope);
  const json = JSON.stringify(
    payload && 'body' in envelope
      ? { ...envelope, body: { ...(envelope.body as object), payload: true } }
      : envelope,
  );
  const jsonBytes = Buffer.byteLength(json);
  const head = Buffer.allocUnsafe(LENGTH_BYTES + jsonBytes);
  head.writeUInt32BE(jsonBytes);
  head.write(json, LENGTH_BYTES);
  return payload ? [head, ...payload] : [head];
}

/** A message that is all bytes. */
export function encodeBare(parts: readonly Uint8Array[]): Uint8Array[] {
  return [NO_JSON, ...parts];
}

/** Undefined unless the message is all bytes. */
export function decodeBare(message: Buffer): Buffer | undefined {
  const isBare = message.length >= LENGTH_BYTES && message.readUInt32BE(0) === 0;
  return isBare ? message.subarray(LENGTH_BYTES) : undefined;
}

function isComplete({ kind, id, method, message }: Record<string, unknown>): boolean {
  if (kind === 'notice') return typeof method === 'string';
  if (typeof id !== 'number') return false;
  if (kind === 'request') return typeof method === 'string';
  return kind === 'response' || (kind === 'error' && typeof message === 'string');
}

/** Throws if the message is malformed. */
export function decodeEnvelope(message: Buffer): Envelope {
  const jsonEnd = LENGTH_BYTES + message.readUInt32BE(0);
  if (jsonEnd > message.length) throw new Error('A peer message is shorter than it declares');
  const envelope: unknown = JSON.parse(message.toString('utf8', LENGTH_BYTES, jsonEnd));
  if (!isRecord(envelope) || !isComplete(envelope)) throw new Error('A peer message lacks a field');
  if (isRecord(envelope.body) && envelope.body.payload === true) {
    envelope.body.payload = [message.subarray(jsonEnd)];
  }
  return envelope as Envelope;
}
