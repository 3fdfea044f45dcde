import { ManualClock } from '@odradek/platform';
import { decodeResponse, encodeRequest, ErrorCode, FetchApi, ProduceApi } from '@odradek/protocol';
import { expect, it } from 'vitest';
import { fetchHandler } from '../apis/data/fetch.ts';
import { produceHandler } from '../apis/data/produce.ts';
import { RequestDispatcher } from './request-dispatcher.ts';

const toFrame = (parts) => Buffer.concat(parts).subarray(4);

it('refuses the versions that carry the old message format, and says so once for each', () => {
  const logged = [];
  const platform = {
    clock: new ManualClock(),
    logger: { warn: ({ clientId }, line) => logged.push(`${clientId}: ${line}`) },
    metrics: { histogram: () => () => ({ observe: () => undefined }) },
  };
  const dispatcher = new RequestDispatcher({ platform, quotas: { table: {} } }, [
    produceHandler,
    fetchHandler,
  ]);
  const connection = { entryAllowance: { max: Infinity, used: 0 } };
  const request = { acks: 1, topicData: [{ name: 'orders', partitionData: [{ index: 0, records: null }] }] };
  const frameOf = (version) => toFrame(encodeRequest(ProduceApi, version, 0, 'old', request));
  const unknown = frameOf(2);
  unknown.writeInt16BE(999);
  const oldFetch = frameOf(2);
  oldFetch.writeInt16BE(FetchApi.key);

  for (const version of [2, 2, 0]) {
    const { body } = decodeResponse(
      ProduceApi,
      version,
      toFrame(dispatcher.dispatch(frameOf(version), connection, 0)),
    );
    expect(body.responses[0].partitionResponses[0].errorCode).toBe(ErrorCode.UNSUPPORTED_VERSION);
    expect(() => dispatcher.dispatch(unknown, connection, 0)).toThrow('API 999 is not served');
    expect(() => dispatcher.dispatch(oldFetch, connection, 0)).toThrow('Version 2 of Fetch');
  }
  const advice =
    'The client needs the message format from before Kafka 0.11: upgrade it, or set its broker version to 0.11 or later';
  expect(logged).toEqual([
    `old: Refusing a request: Version 2 of Produce is not served, only 3 and later. ${advice}`,
    'old: Closing a connection: API 999 is not served',
    `old: Closing a connection: Version 2 of Fetch is not served, only 4 to 18. ${advice}`,
    `old: Refusing a request: Version 0 of Produce is not served, only 3 and later. ${advice}`,
  ]);
});
