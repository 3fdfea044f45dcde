import type { Random } from '@odradek/platform';
import type { Scheduler } from './scheduler.ts';

const MIN_LATENCY_MS = 0.05;
const JITTER_MS = 0.3;

/** The paths between hosts, one for each direction. */
export class Links {
  readonly #scheduler: Scheduler;
  readonly #random: Random;
  readonly #links = new Map<string, Link>();
  readonly #darkHosts = new Set<string>();

  constructor(scheduler: Scheduler, random: Random) {
    this.#scheduler = scheduler;
    this.#random = random;
  }

  /** An ordered stream, as TCP gives: what a cut holds back arrives once it is healed. */
  openPipe(from: string, to: string): (arrive: () => void) => void {
    const link = this.#link(from, to);
    const inTransit: (() => void)[] = [];
    let lastArrivalMs = 0;
    const arriveNext = (): void => {
      if (link.cutCount > 0 || this.#darkHosts.has(to)) link.held.push(travel);
      else inTransit.shift()?.();
    };
    const travel = (): void => {
      const latencyMs = MIN_LATENCY_MS + this.#random.fraction() * JITTER_MS + link.extraLatencyMs;
      lastArrivalMs = Math.max(lastArrivalMs, this.#scheduler.nowMs + latencyMs);
      this.#scheduler.after(lastArrivalMs - this.#scheduler.nowMs, arriveNext);
    };
    return (arrive) => {
      inTransit.push(arrive);
      travel();
    };
  }

  /** Returns the function that heals it. */
  cut(from: string, to: string): () => void {
    const link = this.#link(from, to);
    link.cutCount++;
    return () => {
      link.cutCount--;
      this.#retransmit();
    };
  }

  delay(from: string, to: string, extraLatencyMs: number): void {
    this.#link(from, to).extraLatencyMs = extraLatencyMs;
  }

  /** A host without power answers nothing, not even with a refusal. */
  setPower(host: string, isOn: boolean): void {
    if (isOn) this.#darkHosts.delete(host);
    else this.#darkHosts.add(host);
    this.#retransmit();
  }

  #retransmit(): void {
    for (const link of this.#links.values()) for (const travel of link.held.splice(0)) travel();
  }

  #link(from: string, to: string): Link {
    const key = `${from}>${to}`;
    const link = this.#links.get(key) ?? { cutCount: 0, extraLatencyMs: 0, held: [] };
    this.#links.set(key, link);
    return link;
  }
}

interface Link {
  /** Cuts may overlap. */
  cutCount: number;
  extraLatencyMs: number;
  readonly held: (() => void)[];
}
