import { isCompressedBatch, type ProduceApi, type RequestOf } from '@odradek/protocol';
import type { ProducedBatch } from '@odradek/storage';
import type { Handler, RequestContext } from '../handler.ts';

/** What one request may inflate on the main thread: a base, and more in proportion to what it sent. */
const BASE_INLINE_BYTES = 1024 * 1024;
const INLINE_BYTES_PER_SENT_BYTE = 8;
const MAX_INLINE_BYTES = 8 * 1024 * 1024;

type Produce = typeof ProduceApi;

/**
 * Checks a request's compressed batches before `handler` appends them. A kilobyte can inflate to many megabytes,
 * so what is past a small allowance is checked on another thread, and only its own connection waits.
 */
export function screeningBatches(handler: Handler<Produce>): Handler<Produce> {
  return {
    ...handler,
    handle(request, context) {
      const compressed = compressedBatches(request, context);
      const screening = compressed && screen(compressed, context);
      if (!screening) return handler.handle(request, context);
      const reply = screening.then(() => handler.handle(request, context));
      // Registered second, so the appends come before the connection's next request.
      context.connection.holdUntil(screening);
      return reply;
    },
  };
}

function compressedBatches(
  request: RequestOf<Produce>,
  context: RequestContext,
): ProducedBatch[] | undefined {
  let batches: ProducedBatch[] | undefined;
  for (const { name, partitionData } of request.topicData) {
    for (const { records } of partitionData) {
      const produced =
        records && isCompressedBatch(records) && describe(records, name, request.acks, context);
      if (produced) (batches ??= []).push(produced);
    }
  }
  return batches;
}

function describe(
  batch: Buffer,
  topicName: string,
  acks: number,
  { broker, connection }: RequestContext,
): ProducedBatch | undefined {
  const topic = broker.metadataCache.topic(topicName);
  return (
    topic && {
      batch,
      config: broker.config.logConfigFor(topic),
      maxDecompressedBytes: broker.config.get('message.max.decompressed.bytes'),
      sender: connection,
      // A producer with acks=0 hangs up as soon as it has sent.
      isWanted: () => !connection.isDropped && (acks === 0 || !connection.isClosed),
      onTooLarge: ({ message }) =>
        connection.report('message.max.decompressed.bytes', `Refusing a batch for ${topicName}: ${message}`),
    }
  );
}

/** Undefined if all is done already. */
function screen(batches: readonly ProducedBatch[], { broker }: RequestContext): Promise<void> | undefined {
  const { inflater } = broker.logManager;
  const sentBytes = batches.reduce((sum, { batch }) => sum + batch.length, 0);
  const allowance = {
    leftBytes: Math.min(BASE_INLINE_BYTES + sentBytes * INLINE_BYTES_PER_SENT_BYTE, MAX_INLINE_BYTES),
  };
  const costly = batches.filter((produced) => !inflater.admitNow(produced, allowance));
  // One at a time, so that a connection has one place in the thread's line, however many batches it sends.
  const admitEach = async (): Promise<void> => {
    for (const produced of costly) await inflater.admitLater(produced);
  };
  return costly.length > 0 ? admitEach() : undefined;
}
