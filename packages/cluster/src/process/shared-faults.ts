import assert from 'node:assert/strict';
import { BroadcastChannel, getEnvironmentData, setEnvironmentData } from 'node:worker_threads';
import { NO_FAULTS, type BrokerFaults, type FaultSource } from '../faults/broker-faults.ts';

const NAME = 'odradek.faults';
/** Untouched pages cost no memory. */
const CAPACITY_BYTES = 1024 * 1024;

// The header's slots.
const VERSION = 0;
const LENGTH = 1;
const IS_FROZEN = 2;
const FETCHERS_TO_CRASH = 3;
const HEADER_SLOTS = 4;

/**
 * A broker's faults, in memory that all its threads share. The main thread writes, and each thread looks
 * before each I/O, so a fault holds everywhere from the moment that it is set, in threads yet to start too.
 * A broadcast wakes the threads that are idle.
 */
export class SharedFaults implements FaultSource {
  readonly #header: Int32Array;
  readonly #text: Buffer;
  readonly #channel = new BroadcastChannel(NAME);
  readonly #listeners = new Set<() => void>();
  #version = 0;
  #faults = NO_FAULTS;

  private constructor(memory: SharedArrayBuffer) {
    this.#header = new Int32Array(memory, 0, HEADER_SLOTS);
    this.#text = Buffer.from(memory, this.#header.byteLength);
    this.#channel.onmessage = () => this.#notify();
    this.#channel.unref();
  }

  static createInMainThread(): SharedFaults {
    const memory = new SharedArrayBuffer(CAPACITY_BYTES);
    setEnvironmentData(NAME, memory);
    return new SharedFaults(memory);
  }

  static joinInWorker(): SharedFaults {
    const memory = getEnvironmentData(NAME);
    assert(memory instanceof SharedArrayBuffer);
    return new SharedFaults(memory);
  }

  /** Blocks while the threads are frozen. */
  current(): BrokerFaults {
    while (Atomics.load(this.#header, IS_FROZEN) === 1) Atomics.wait(this.#header, IS_FROZEN, 1);
    // A sequence lock: the version is odd during a write, and a read counts only if it did not change.
    for (let version; (version = Atomics.load(this.#header, VERSION)) !== this.#version;) {
      const text = this.#text.toString('utf8', 0, Atomics.load(this.#header, LENGTH));
      if (version % 2 === 1 || Atomics.load(this.#header, VERSION) !== version) continue;
      this.#faults = JSON.parse(text) as BrokerFaults;
      this.#version = version;
    }
    return this.#faults;
  }

  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  set(faults: BrokerFaults): void {
    const text = JSON.stringify(faults);
    assert(Buffer.byteLength(text) <= this.#text.length, 'Too many faults at once');
    Atomics.add(this.#header, VERSION, 1);
    Atomics.store(this.#header, LENGTH, this.#text.write(text));
    Atomics.add(this.#header, VERSION, 1);
    this.#channel.postMessage('faults');
    this.#notify();
  }

  /** While this is set, the main thread must not call `current`. */
  setFrozen(isFrozen: boolean): void {
    Atomics.store(this.#header, IS_FROZEN, Number(isFrozen));
    Atomics.notify(this.#header, IS_FROZEN);
    this.#channel.postMessage('freeze');
  }

  orderFetcherCrash(): void {
    Atomics.store(this.#header, FETCHERS_TO_CRASH, 1);
    this.#channel.postMessage('crash');
  }

  /** True for exactly one of the threads that ask. */
  takeFetcherCrash(): boolean {
    return Atomics.exchange(this.#header, FETCHERS_TO_CRASH, 0) === 1;
  }

  #notify(): void {
    this.current();
    for (const listener of [...this.#listeners]) listener();
  }
}
