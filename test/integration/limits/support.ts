import { once } from 'node:events';
import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import { parseAddress } from '@odradek/platform';
import {
  BATCH_HEADER_BYTES,
  buildBatch,
  COMPRESSIONS,
  decodeResponse,
  encodeRequest,
  FrameReader,
  ProduceApi,
} from '@odradek/protocol';
import { onTestFinished } from 'vitest';
import { compress } from '../../../packages/protocol/src/compression/compression.ts';
import * as Header from '../../../packages/protocol/src/records/batch-header.ts';

export const MEBIBYTE = 1024 * 1024;

export const request = (api, version, body) => Buffer.concat(encodeRequest(api, version, 1, 'test', body));

export const produceRequest = (name, records, acks = 1) =>
  request(ProduceApi, 9, {
    acks,
    timeoutMs: 30_000,
    topicData: [{ name, partitionData: [{ index: 0, records }] }],
  });

export const produceResult = (frame) =>
  decodeResponse(ProduceApi, 9, frame).body.responses[0].partitionResponses[0];

export function lengthPrefix(bytes: number) {
  const prefix = Buffer.alloc(4);
  prefix.writeInt32BE(bytes);
  return prefix;
}

/** Gives a function that opens bare sockets to `address`, all of which end with the test. */
export function socketsTo(address: string) {
  const opened = [];
  onTestFinished(() => opened.forEach((socket) => socket.destroy()));
  return async () => {
    const socket = connect(parseAddress(address));
    opened.push(socket);
    const reader = new FrameReader(100 * MEBIBYTE);
    const frames = [];
    socket.on('data', (data) => {
      if (!client.readsFrames) return;
      reader.push(data);
      for (let frame = reader.next(); frame; frame = reader.next()) frames.push(frame);
    });
    const closed = new Promise((resolve) => socket.on('close', resolve).on('error', () => {}));
    const client = { socket, frames, closed, readsFrames: true };
    await once(socket, 'connect');
    return client;
  };
}

/** The value of one series, such as `odradek_queued_bytes{queue="request"}`. */
export async function metric({ httpAddress }, series: string) {
  const text = await (await fetch(`http://${httpAddress}/metrics`)).text();
  const line = text.split('\n').find((each) => each.startsWith(`${series} `));
  return Number(line.slice(series.length));
}

export const refusals = (broker, limit: string) =>
  metric(broker, `odradek_limit_refusals_total{limit="${limit}"}`);

/** Blocks that each repeat one byte 128 Ki times, in a frame that does not declare its size. */
function zstdZeros(mebibytes: number) {
  const blocks = Array.from({ length: mebibytes * 8 }, () => Buffer.from([0x02, 0x00, 0x10, 0x00]));
  blocks.at(-1)[0] |= 1;
  return Buffer.concat([Buffer.from('28b52ffd0038', 'hex'), ...blocks]);
}

/** An intact batch whose records are this many zeros. */
export function bomb(codec, mebibytes: number) {
  const payload =
    codec === 'zstd'
      ? zstdZeros(mebibytes)
      : codec === 'gzip'
        ? Buffer.concat(Array(mebibytes).fill(gzipSync(Buffer.alloc(MEBIBYTE))))
        : compress(codec, Buffer.alloc(mebibytes * MEBIBYTE));
  const batch = Buffer.concat([buildBatch([{}]).subarray(0, BATCH_HEADER_BYTES), payload]);
  batch.writeInt32BE(batch.length - Header.LOG_OVERHEAD_BYTES, Header.LENGTH);
  batch.writeInt16BE(COMPRESSIONS.indexOf(codec), Header.ATTRIBUTES);
  Header.updateChecksum(batch);
  return batch;
}
