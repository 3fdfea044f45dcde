// A kilobyte can inflate to many megabytes. So compressed batches are checked ahead of their appends, and those past a
// small allowance on another thread, while only their own connection waits.
import { isCompressedBatch, type ProduceApi, type RequestOf } from '@odradek/protocol';
import type { Admission, ProducedBatch } from '@odradek/storage';
import type { RequestContext } from '../handler.ts';

/** What one request may inflate on the main thread: a base, and more in proportion to what it sent. */
const BASE_INLINE_BYTES = 1024 * 1024;
const INLINE_BYTES_PER_SENT_BYTE = 8;
const MAX_INLINE_BYTES = 8 * 1024 * 1024;

type Request = RequestOf<typeof ProduceApi>;

/** By compressed batch. Undefined for a request with none. */
export type Admissions = ReadonlyMap<Buffer, Admission> | undefined;

/** Synchronous if the main thread can do it all. */
export function screenBatches(request: Request, context: RequestContext): Admissions | Promise<Admissions> {
  const batches = compressedBatches(request, context);
  if (batches.length === 0) return undefined;
  const { inflater } = context.broker.logManager;
  const sentBytes = batches.reduce((sum, { batch }) => sum + batch.length, 0);
  const allowance = {
    leftBytes: Math.min(BASE_INLINE_BYTES + sentBytes * INLINE_BYTES_PER_SENT_BYTE, MAX_INLINE_BYTES),
  };
  const admissions = new Map<Buffer, Admission>();
  const costly: ProducedBatch[] = [];
  for (const produced of batches) {
    const admission = inflater.admitNow(produced, allowance);
    if (admission) admissions.set(produced.batch, admission);
    else costly.push(produced);
  }
  // One at a time, so that a connection has one place in the thread's line, however many batches it sends.
  const admitEach = async (): Promise<Admissions> => {
    for (const produced of costly) admissions.set(produced.batch, await inflater.admitLater(produced));
    return admissions;
  };
  return costly.length > 0 ? admitEach() : admissions;
}

function compressedBatches({ acks, topicData }: Request, context: RequestContext): ProducedBatch[] {
  const { broker, connection } = context;
  const batches: ProducedBatch[] = [];
  for (const { name, partitionData } of topicData) {
    for (const { records: batch } of partitionData) {
      const topic = batch && isCompressedBatch(batch) && broker.metadataCache.topic(name);
      if (!topic) continue;
      batches.push({
        batch,
        config: broker.config.logConfigFor(topic),
        maxDecompressedBytes: broker.config.get('message.max.decompressed.bytes'),
        sender: connection,
        // A producer with acks=0 hangs up as soon as it has sent.
        isWanted: () => !connection.isDropped && (acks === 0 || !connection.isClosed),
        onTooLarge: ({ message }) =>
          connection.report('message.max.decompressed.bytes', `Refusing a batch for ${name}: ${message}`),
      });
    }
  }
  return batches;
}
