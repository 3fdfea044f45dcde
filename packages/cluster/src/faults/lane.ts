import type { Clock, Timer } from '@odradek/platform';
import type { FaultSource, Flow } from './broker-faults.ts';

interface Parcel {
  readonly sentAtMs: number;
  readonly sizeBytes: number;
  readonly deliver: () => void;
}

export interface LaneSettings {
  readonly clock: Clock;
  readonly faults: FaultSource;
  flow(): Flow;
  /** All that was held has been delivered. */
  onEmpty?(): void;
}

/**
 * One direction of a connection. What meets a cut is held, and arrives in order once the link heals,
 * as it would when TCP retransmits.
 */
export class Lane {
  readonly #settings: LaneSettings;
  #parcels: Parcel[] = [];
  #heldBytes = 0;
  #timer: Timer | undefined;
  #unsubscribe: (() => void) | undefined;

  constructor(settings: LaneSettings) {
    this.#settings = settings;
  }

  get heldBytes(): number {
    return this.#heldBytes;
  }

  /** Whether something sent now would arrive at once. */
  get isClear(): boolean {
    const { isCut, latencyMs } = this.#settings.flow();
    return !isCut && latencyMs === 0 && this.#parcels.length === 0;
  }

  send(sizeBytes: number, deliver: () => void): void {
    if (this.isClear) {
      deliver();
      return;
    }
    const { clock, faults } = this.#settings;
    this.#parcels.push({ sentAtMs: clock.monotonicMs(), sizeBytes, deliver });
    this.#heldBytes += sizeBytes;
    this.#unsubscribe ??= faults.onChange(() => this.#advance());
    if (this.#parcels.length === 1) this.#timer ??= clock.schedule(0, () => this.#advance());
  }

  /** Drops what is held. */
  discard(): void {
    this.#parcels = [];
    this.#heldBytes = 0;
    this.#timer?.cancel();
    this.#unsubscribe?.();
    this.#timer = this.#unsubscribe = undefined;
  }

  #advance(): void {
    const { clock } = this.#settings;
    this.#timer?.cancel();
    this.#timer = undefined;
    for (let parcel = this.#parcels[0]; parcel; parcel = this.#parcels[0]) {
      const { isCut, latencyMs } = this.#settings.flow();
      if (isCut) return;
      const remainingMs = parcel.sentAtMs + latencyMs - clock.monotonicMs();
      if (remainingMs > 0) {
        this.#timer ??= clock.schedule(remainingMs, () => this.#advance());
        return;
      }
      this.#parcels.shift();
      this.#heldBytes -= parcel.sizeBytes;
      parcel.deliver();
    }
    this.discard();
    this.#settings.onEmpty?.();
  }
}
