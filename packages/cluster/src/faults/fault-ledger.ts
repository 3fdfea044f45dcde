import { createHash } from 'node:crypto';
import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs';

/** Which of the matching requests a fault strikes. */
export interface Choice {
  readonly skip: number;
  readonly count: number | 'unlimited';
  readonly probability: number;
  readonly seed: number;
}

/** A broker's id and its pid. */
const ROW_BYTES = 8;
const rows = Buffer.alloc(1024 * ROW_BYTES);

function isChosen({ skip, probability, seed }: Choice, ordinal: number): boolean {
  if (ordinal < skip) return false;
  if (probability === 1) return true;
  return createHash('sha256').update(`${seed},${ordinal}`).digest().readUInt32BE() < probability * 2 ** 32;
}

/**
 * A file to which the brokers append a row for each request that matches a fault. Appends are atomic, so all who read
 * it agree on which requests are struck. Nobody waits for another process, which may be dead, frozen or busy.
 */
export class FaultLedger {
  matchCount = 0;
  hits = 0;
  lastBroker: number | undefined;
  /** Of the processes in which it has struck, with their brokers' ids. */
  readonly struckPids = new Map<number, number>();
  readonly #path: string;
  readonly #choice: Choice;

  constructor(path: string, choice: Choice) {
    this.#path = path;
    this.#choice = choice;
  }

  /** As far as it has been read. */
  get isSpent(): boolean {
    return this.hits === this.#choice.count;
  }

  refresh(): this {
    this.#catchUp(undefined);
    return this;
  }

  /** Enters a request that has reached this process, and tells whether it is struck. */
  draw(brokerId: number): boolean {
    const row = Buffer.alloc(ROW_BYTES);
    row.writeUInt32BE(brokerId, 0);
    row.writeUInt32BE(process.pid, 4);
    return this.#catchUp(row);
  }

  #catchUp(ownRow: Buffer | undefined): boolean {
    if (this.isSpent) return false;
    const file = openSync(this.#path, constants.O_RDWR | constants.O_APPEND);
    try {
      if (ownRow) writeSync(file, ownRow);
      let isStruck = false;
      for (let length = rows.length; length === rows.length;) {
        length = readSync(file, rows, 0, rows.length, this.matchCount * ROW_BYTES);
        for (let end = ROW_BYTES; end <= length; end += ROW_BYTES) {
          const row = rows.subarray(end - ROW_BYTES, end);
          const isHit = this.#replay(row.readUInt32BE(0), row.readUInt32BE(4));
          if (ownRow?.equals(row)) isStruck = isHit;
        }
      }
      return isStruck;
    } finally {
      closeSync(file);
    }
  }

  #replay(brokerId: number, pid: number): boolean {
    if (!isChosen(this.#choice, this.matchCount++) || this.isSpent) return false;
    this.hits++;
    this.lastBroker = brokerId;
    this.struckPids.set(pid, brokerId);
    return true;
  }
}
