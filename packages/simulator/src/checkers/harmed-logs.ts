import type { Log } from '@odradek/storage';
import type { BrokerMachine } from '../world/broker-machine.ts';
import { findFolder, isUnbroken, segmentFiles } from './segment-files.ts';

type Copy = Pick<Log, 'topicId' | 'partition' | 'incarnation'>;

export interface Harm extends Copy {
  readonly machine: BrokerMachine;
  /** What a changed batch looks like now. No CRC covers its offset or its epoch. */
  readonly garbledBatch?: Buffer;
}

/** The copies whose files a fault has harmed. Whether one still is, it tells from the files and not from the broker. */
export class HarmedLogs {
  /** Kept for ever, since a loss of power can bring back what had been replaced. */
  readonly #harms: Harm[] = [];

  add(harm: Harm): void {
    this.#harms.push(harm);
  }

  isHarmed(machine: BrokerMachine, log: Log): boolean {
    return this.#harms.some(
      (harm) => harm.machine === machine && harm.incarnation === log.incarnation && shows(harm, log),
    );
  }

  whyUnmended(): string | undefined {
    for (const { machine, topicId, partition } of this.#harms) {
      const log = machine.broker?.logManager.getLog(topicId, partition);
      if (log && (log.damagedRanges.length > 0 || this.isHarmed(machine, log))) {
        return `${log.topic}-${partition} on ${machine.host} is still damaged`;
      }
    }
    return undefined;
  }
}

/** A truncation or a torn tail may have taken the harm away. */
function shows({ machine: { files }, garbledBatch }: Harm, log: Log): boolean {
  const folder = findFolder(files, log.directory, log.topicId, log.partition, log.incarnation);
  const segments = folder === undefined ? [] : segmentFiles(files, folder);
  if (garbledBatch && segments.some(({ file }) => file.bytes.includes(garbledBatch))) return true;
  return !isUnbroken(segments, log.writtenEndOffset);
}
