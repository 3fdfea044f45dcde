import { PassThrough, pipeline, type Readable } from 'node:stream';

/**
 * Each chunk is what has come while the caller was busy with the one before, up to about twice `highWaterMark`.
 * It never waits for more, so a line that is typed goes at once.
 */
export async function* readAhead(input: Readable, highWaterMark: number): AsyncGenerator<Buffer> {
  const waiting = new PassThrough({ readableHighWaterMark: highWaterMark });
  // The loop gets the error.
  pipeline(input, waiting, () => undefined);
  for await (const first of waiting as AsyncIterable<Buffer>) {
    // Node 26 gives one chunk at a time. A read of more than the mark would raise the mark, in every round.
    const restBytes = Math.min(waiting.readableLength, highWaterMark);
    const rest = restBytes > 0 ? (waiting.read(restBytes) as Buffer) : undefined;
    yield rest ? Buffer.concat([first, rest]) : first;
  }
}
