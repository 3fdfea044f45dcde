import { ErrorCode } from '../error-codes.ts';
import { KafkaError } from '../errors.ts';
import type { Api, RequestInput, RequestOf, ResponseInput, ResponseOf } from '../schema/api.ts';
import type { EntryAllowance } from './limits.ts';
import { Reader } from './reader.ts';
import { totalBytes, Writer } from './writer.ts';

export interface RequestHeader {
  readonly apiKey: number;
  readonly apiVersion: number;
  readonly correlationId: number;
  readonly clientId: string | null;
}

/** The part of the header that is the same in every version, known or not. */
export function peekRequestHeader(frame: Buffer): Omit<RequestHeader, 'clientId'> {
  const reader = new Reader(frame);
  return { apiKey: reader.int16(), apiVersion: reader.int16(), correlationId: reader.int32() };
}

/** Throws MalformedMessageError. */
export function peekClientId(frame: Buffer): string | null {
  return new Reader(frame.subarray(8)).string(false, true);
}

/** Bytes after the body are ignored, as in Kafka: some clients send them. */
export function decodeRequest<A extends Api>(
  api: A,
  frame: Buffer,
  entries?: EntryAllowance,
): { header: RequestHeader; body: RequestOf<A> } {
  const reader = new Reader(frame, entries);
  const header = {
    apiKey: reader.int16(),
    apiVersion: reader.int16(),
    correlationId: reader.int32(),
    clientId: reader.string(false, true),
  };
  checkVersion(api, header.apiVersion);
  if (api.request.isFlexible(header.apiVersion)) reader.skipTaggedFields();
  return { header, body: api.request.read(header.apiVersion, reader) };
}

/** The parts of one frame, length included. */
export function encodeRequest<A extends Api>(
  api: A,
  version: number,
  correlationId: number,
  clientId: string | null,
  body: RequestInput<A>,
): Buffer[] {
  const writer = beginFrame(api, version);
  writer.int16(api.key);
  writer.int16(version);
  writer.int32(correlationId);
  writer.string(clientId, false);
  if (api.request.isFlexible(version)) writer.unsignedVarint(0);
  api.request.write(version, writer, body);
  return finishFrame(writer);
}

export function decodeResponse<A extends Api>(
  api: A,
  version: number,
  frame: Buffer,
): { correlationId: number; body: ResponseOf<A> } {
  const reader = new Reader(frame);
  const correlationId = reader.int32();
  if (hasTaggedResponseHeader(api, version)) reader.skipTaggedFields();
  return { correlationId, body: api.response.read(version, reader) };
}

/** The parts of one frame, length included. */
export function encodeResponse<A extends Api>(
  api: A,
  version: number,
  correlationId: number,
  body: ResponseInput<A>,
): Buffer[] {
  const writer = beginFrame(api, version);
  writer.int32(correlationId);
  if (hasTaggedResponseHeader(api, version)) writer.unsignedVarint(0);
  api.response.write(version, writer, body);
  return finishFrame(writer);
}

/** A client must be able to read the answer to ApiVersions before it knows which versions the broker has. */
function hasTaggedResponseHeader(api: Api, version: number): boolean {
  return api.response.isFlexible(version) && api.name !== 'ApiVersions';
}

function checkVersion(api: Api, version: number): void {
  if (version < api.minVersion || version > api.maxVersion) {
    throw new KafkaError(
      ErrorCode.UNSUPPORTED_VERSION,
      `${api.name} has versions ${api.minVersion} to ${api.maxVersion}, not ${version}`,
    );
  }
}

function beginFrame(api: Api, version: number): Writer {
  checkVersion(api, version);
  const writer = new Writer();
  writer.int32(0);
  return writer;
}

function finishFrame(writer: Writer): Buffer[] {
  const parts = writer.finish();
  parts[0]?.writeInt32BE(totalBytes(parts) - 4, 0);
  return parts;
}
