import { ProduceError, type Producer, type ProducerRecord, TARGET_BATCH_BYTES } from '@odradek/client';
import { messageOf, UserError } from '@odradek/platform';
import { plural } from '../common/output.ts';

export type LineParser = (line: Buffer) => ProducerRecord | undefined;

export async function sendLines(
  producer: Pick<Producer, 'send' | 'acknowledgedCount'>,
  chunks: AsyncIterable<Buffer[]>,
  parseLine: LineParser,
): Promise<void> {
  let linesBefore = 0;
  // One for each line, so that an error can name its line.
  let records: (ProducerRecord | undefined)[] = [];

  /** The records of one `send` that have no key share a partition, so it takes only a batch of those. */
  function parseSome(lines: readonly Buffer[], start: number): void {
    let keylessBytes = 0;
    for (let line; keylessBytes < TARGET_BATCH_BYTES && (line = lines[start + records.length]);) {
      const record = parseLine(line);
      records.push(record);
      if (!record?.key && record?.partition === undefined) keylessBytes += line.length + 1;
    }
  }

  try {
    for await (const lines of chunks) {
      for (const chunkStart = linesBefore; linesBefore - chunkStart < lines.length; records = []) {
        try {
          parseSome(lines, linesBefore - chunkStart);
        } finally {
          // The lines before a bad one are written, wherever the chunk happens to begin.
          await producer.send(records.filter((record) => record !== undefined));
        }
        linesBefore += records.length;
      }
    }
  } catch (error) {
    const index = error instanceof ProduceError ? records.indexOf(error.record) : records.length;
    const written = plural(producer.acknowledgedCount, 'record');
    throw new UserError(
      `Stopped at line ${linesBefore + index + 1}, with ${written} acknowledged: ${messageOf(error)}`,
      { cause: error },
    );
  }
}
