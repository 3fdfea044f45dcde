import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  ApiVersionsApi,
  decodeRequest,
  decodeResponse,
  encodeRequest,
  encodeResponse,
  ErrorCode,
  FetchApi,
  HeartbeatApi,
  KafkaError,
  MalformedMessageError,
  MetadataApi,
  peekRequestHeader,
  ZERO_UUID,
} from '../index.ts';
import { ALL_APIS, sample, versionsOf, withoutLength } from '../test-support/samples.ts';

describe.each(ALL_APIS)('$name', (api) => {
  const requestFrame = (version) =>
    withoutLength(encodeRequest(api, version, 7, 'me', sample(api.request.shape, version)));

  test('round-trips in every version', () => {
    for (const version of versionsOf(api)) {
      for (const variant of ['full', 'nulls', 'nullArrays'] as const) {
        const request = sample(api.request.shape, version, variant);
        const frame = Buffer.concat(encodeRequest(api, version, 7, 'me', request));
        expect(frame.readInt32BE()).toBe(frame.length - 4);
        expect(decodeRequest(api, frame.subarray(4))).toMatchObject({
          header: { apiKey: api.key, apiVersion: version, correlationId: 7, clientId: 'me' },
          body: request,
        });
        const response = sample(api.response.shape, version, variant);
        const decoded = decodeResponse(
          api,
          version,
          withoutLength(encodeResponse(api, version, 8, response)),
        );
        expect(decoded).toMatchObject({ correlationId: 8, body: response });
      }
    }
  });

  test('a request that is cut short is malformed', () => {
    fc.assert(
      fc.property(fc.constantFrom(...versionsOf(api)), fc.nat(), (version, cut) => {
        const frame = requestFrame(version);
        expect(() => decodeRequest(api, frame.subarray(0, cut % frame.length))).toThrow(
          MalformedMessageError,
        );
      }),
    );
  });

  test('a damaged request decodes or is refused, and nothing else', () => {
    const damage = fc.array(fc.tuple(fc.nat(), fc.constantFrom(0, 1, 0x7f, 0x80, 0xff)), { minLength: 1 });
    fc.assert(
      fc.property(fc.constantFrom(...versionsOf(api)), damage, (version, changes) => {
        const frame = requestFrame(version);
        for (const [position, byte] of changes) frame[8 + (position % (frame.length - 8))] = byte;
        try {
          expect(Object.keys(decodeRequest(api, frame).body)).toEqual(Object.keys(api.request.shape));
        } catch (error) {
          expect(error).toBeInstanceOf(MalformedMessageError);
        }
      }),
    );
  });
});

test('fields that a version lacks are dropped, and read back as their defaults', () => {
  const request = {
    topics: [{ name: 'a', topicId: 'BBBBBBBBBBBBBBBBBBBBBA' }],
    allowAutoTopicCreation: false,
  };
  expect(
    decodeRequest(MetadataApi, withoutLength(encodeRequest(MetadataApi, 1, 0, null, request))).body,
  ).toEqual({
    topics: [{ name: 'a', topicId: ZERO_UUID }],
    allowAutoTopicCreation: true,
    includeClusterAuthorizedOperations: false,
    includeTopicAuthorizedOperations: false,
    liveBrokersOnly: false,
  });
});

test('null is written as empty in a version that has no null', () => {
  const topicsIn = (version) =>
    MetadataApi.request.decode(version, MetadataApi.request.encode(version, { topics: null })).topics;
  expect(topicsIn(0)).toEqual([]);
  expect(topicsIn(1)).toBeNull();
});

test('the header of an ApiVersions response has no tags, unlike that of other flexible responses', () => {
  expect(withoutLength(encodeResponse(ApiVersionsApi, 3, 1, { errorCode: 35 })).toString('hex')).toBe(
    '000000010023010000000000',
  );
  expect(withoutLength(encodeResponse(HeartbeatApi, 4, 1, { errorCode: 35 })).toString('hex')).toBe(
    '000000010000000000002300',
  );
});

test('large records are neither copied when encoded nor when decoded', () => {
  const batches = [Buffer.alloc(5000, 1), Buffer.alloc(5000, 2)];
  const parts = encodeResponse(FetchApi, 12, 0, { responses: [{ partitions: [{ records: batches }] }] });
  expect(batches.every((batch) => parts.includes(batch))).toBe(true);
  const frame = withoutLength(parts);
  const { records } = decodeResponse(FetchApi, 12, frame).body.responses[0].partitions[0];
  expect(records.buffer).toBe(frame.buffer);
  expect(records.equals(Buffer.concat(batches))).toBe(true);
});

test('an unknown version can be peeked at, and is refused with its own code', () => {
  const frame = withoutLength(encodeRequest(HeartbeatApi, 4, 9, null, {}));
  frame.writeInt16BE(99, 2);
  expect(peekRequestHeader(frame)).toEqual({ apiKey: 12, apiVersion: 99, correlationId: 9 });
  expect(() => decodeRequest(HeartbeatApi, frame)).toThrow(
    new KafkaError(ErrorCode.UNSUPPORTED_VERSION, 'Heartbeat has versions 0 to 4, not 99'),
  );
});
