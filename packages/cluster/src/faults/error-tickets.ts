import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ErrorInjection, FaultSource } from './broker-faults.ts';

/**
 * Decides which requests get an injected error. Brokers share each count through numbered files:
 * creating a file is atomic among processes and needs no wait, so exactly `count` requests get the error.
 */
export class ErrorTickets {
  readonly #faults: Pick<FaultSource, 'current'>;
  /** By directory. All lower tickets are known to be taken. */
  readonly #nextTickets = new Map<string, number>();

  constructor(faults: Pick<FaultSource, 'current'>) {
    this.#faults = faults;
  }

  /** The error code for a request that has just arrived, if it is to get one. */
  claim(api: string): number | undefined {
    return this.#faults.current().errors.find((error) => error.api === api && this.#takeTicket(error))
      ?.errorCode;
  }

  #takeTicket({ ticketDirectory, count }: ErrorInjection): boolean {
    for (let ticket = this.#nextTickets.get(ticketDirectory) ?? 0; ticket < count; ticket++) {
      this.#nextTickets.set(ticketDirectory, ticket + 1);
      try {
        writeFileSync(join(ticketDirectory, String(ticket)), '', { flag: 'wx' });
        return true;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'EEXIST') return false;
      }
    }
    return false;
  }
}
