import { UserError } from '@odradek/platform';
import { formatTraceLine, hostOf, type TraceLine } from '../world/trace.ts';
import { demand } from './violation.ts';

/** Warnings that are as bad as errors while the faults stay within the budget. */
const GRAVE_WARNING = /elections were unclean|the share group had seen|^Closing a connection|is damaged/;

/** A broker may log an error, or end itself, only for a reason that an injected fault has given it. */
export class ComplaintChecker {
  readonly #excuses = new Map<string, Set<{ readonly complaint: RegExp }>>();

  /** Returns the function that withdraws it. */
  excuse(host: string, complaint: RegExp): () => void {
    const excuses = this.#excuses.get(host) ?? new Set();
    const excuse = { complaint };
    this.#excuses.set(host, excuses.add(excuse));
    return () => excuses.delete(excuse);
  }

  observeLine(line: TraceLine): void {
    if (line.level !== 'error' && !(line.level === 'warn' && GRAVE_WARNING.test(line.message))) return;
    const text = formatTraceLine(line).replace(/ +/g, ' ');
    demand(this.#isExcused(hostOf(line), text), () => `A broker complained without cause:${text}`);
  }

  observeExit(host: string, reason: Error): void {
    if (!(reason instanceof UserError)) throw reason;
    demand(this.#isExcused(host, reason.message), () => `${host} exited without cause: ${reason.message}`);
  }

  #isExcused(host: string, text: string): boolean {
    return [...(this.#excuses.get(host) ?? [])].some(({ complaint }) => complaint.test(text));
  }
}
