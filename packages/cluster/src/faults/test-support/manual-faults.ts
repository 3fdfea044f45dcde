import { NO_FAULTS, type BrokerFaults, type FaultSource } from '../broker-faults.ts';

export class ManualFaults implements FaultSource {
  readonly listeners = new Set<() => void>();
  #faults = NO_FAULTS;

  current() {
    return this.#faults;
  }

  onChange(listener: () => void) {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  set(faults: Partial<BrokerFaults>) {
    this.#faults = { ...NO_FAULTS, ...faults };
    for (const listener of [...this.listeners]) listener();
  }
}
