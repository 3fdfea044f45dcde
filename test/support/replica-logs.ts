import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { splitBatches } from '@odradek/protocol';

interface HasLogs {
  readonly logDirectories: readonly string[];
}

/** The segment files of a broker's replica, oldest first. Empty if it holds none. */
export function segmentFiles(broker: HasLogs, topic: string, partition: number): string[] {
  return broker.logDirectories.flatMap((directory) =>
    readdirSync(directory)
      .filter((name) => name === `${topic}-${partition}`)
      .flatMap((name) =>
        readdirSync(join(directory, name))
          .filter((file) => file.endsWith('.log'))
          .sort()
          .map((file) => join(directory, name, file)),
      ),
  );
}

/** The record batches of a broker's replica, as they are on its disk. */
export function storedBatches(broker: HasLogs, topic: string, partition: number): Buffer[] {
  return segmentFiles(broker, topic, partition).flatMap((file) => [...splitBatches(readFileSync(file))]);
}
