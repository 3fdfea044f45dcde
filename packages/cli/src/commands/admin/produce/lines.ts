import { UserError } from '@odradek/platform';

const NEWLINE = 0x0a;
/** Kafka's default limit on a whole request. */
const MAX_LINE_BYTES = 100 * 1024 * 1024;
/** A record takes hundreds of bytes of memory until it is acknowledged, however short its line. */
export const MAX_LINES_AT_ONCE = 100_000;

/** The lines that each chunk completes. Only \n ends one, and nothing is decoded, so every other byte survives. */
export async function* splitLines(
  chunks: AsyncIterable<Buffer>,
  maxLineBytes = MAX_LINE_BYTES,
): AsyncGenerator<Buffer[]> {
  let unfinished: Buffer[] = [];
  let unfinishedBytes = 0;
  for await (const chunk of chunks) {
    const lines: Buffer[] = [];
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const tail = chunk.subarray(start, end);
      lines.push(unfinishedBytes > 0 ? Buffer.concat([...unfinished, tail]) : tail);
      if (unfinishedBytes > 0) [unfinished, unfinishedBytes] = [[], 0];
      start = end + 1;
      if (lines.length === MAX_LINES_AT_ONCE) yield lines.splice(0);
    }
    if (lines.length > 0) yield lines;
    if (start < chunk.length) unfinished.push(chunk.subarray(start));
    unfinishedBytes += chunk.length - start;
    if (unfinishedBytes > maxLineBytes) throw new UserError(`it is longer than ${maxLineBytes} bytes`);
  }
  if (unfinishedBytes > 0) yield [Buffer.concat(unfinished)];
}
