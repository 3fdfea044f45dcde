import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { performance } from 'node:perf_hooks';
import { UserError } from '@odradek/platform';
import type { FaultOptions, FaultStatus } from '../api.ts';
import { NotFoundError } from '../failure.ts';
import type { Aim } from './aim.ts';
import type { AimedFault } from './broker-faults.ts';
import { checkFault, errorCodeOf } from './check-fault.ts';
import { FaultLedger } from './fault-ledger.ts';

const MAX_ARMED = 1000;
/** Their handles can still ask for their hits. */
const MAX_ENDED = 10_000;

export interface Injection {
  readonly options: FaultOptions & Aim;
  readonly fault: AimedFault;
  readonly ledger: FaultLedger;
  /** When it was first seen to have no hits left. */
  spentAtMs?: number;
}

export function statusOf({ options, fault, ledger }: Injection): FaultStatus {
  const { hits, lastBroker } = ledger.refresh();
  return {
    id: fault.id,
    ...options,
    count: fault.count,
    hits,
    ...(lastBroker !== undefined && { lastBroker }),
  };
}

/** The faults that are aimed at requests, in the process that owns the cluster. */
export class AimedFaults {
  readonly #directory: string;
  /** Those that the brokers are told of. A request waits only for as long as its fault is among them. */
  readonly #armed = new Map<number, Injection>();
  readonly #ended = new Map<number, Injection>();
  #nextId = 1;

  constructor(directory: string) {
    this.#directory = directory;
  }

  get armed(): AimedFault[] {
    return Array.from(this.#armed.values(), ({ fault }) => fault);
  }

  async add(options: FaultOptions & Aim): Promise<Injection> {
    await checkFault(options);
    const errorCode = options.error === undefined ? 0 : await errorCodeOf(options.error);
    this.#endSpent();
    if (this.#armed.size >= MAX_ARMED) throw new UserError(`${MAX_ARMED} faults are in force: clear some.`);

    const {
      action,
      when = action === 'kill' ? 'after' : 'before',
      skip = 0,
      probability = 1,
      seed = 0,
    } = options;
    const id = this.#nextId++;
    const fault: AimedFault = {
      id,
      aim: options,
      action,
      isAfter: when === 'after' || action === 'errorAfter' || action === 'dropResponse',
      errorCode,
      durationMs: options.delayMs ?? options.throttleMs ?? 0,
      count: options.count ?? (options.probability === undefined ? 1 : 'unlimited'),
      skip,
      probability,
      seed,
      ledgerPath: join(this.#directory, `fault-${id}`),
    };
    mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
    writeFileSync(fault.ledgerPath, '');
    const injection = { options, fault, ledger: new FaultLedger(fault.ledgerPath, fault) };
    this.#armed.set(id, injection);
    return injection;
  }

  get(id: number): Injection {
    const injection = this.#armed.get(id) ?? this.#ended.get(id);
    if (!injection) throw new NotFoundError(`There is no fault ${id}.`);
    return injection;
  }

  isArmed(id: number): boolean {
    return this.#armed.has(id);
  }

  inForce(prefix: string | undefined): FaultStatus[] {
    return this.#armedWith(prefix)
      .filter(({ fault, ledger }) => fault.action === 'hold' || !ledger.refresh().isSpent)
      .map(statusOf);
  }

  /** Ends one, those with a prefix, or all. */
  clear({ id, prefix }: { readonly id?: number; readonly prefix?: string } = {}): void {
    if (id !== undefined) this.get(id);
    for (const each of this.#armedWith(prefix)) if ((id ?? each.fault.id) === each.fault.id) this.#end(each);
  }

  /** Whether a fault is why that process ended: any, or one with that prefix. */
  hasKilled(pid: number, prefix?: string): boolean {
    return [...this.#armed.values(), ...this.#ended.values()].some(
      ({ fault, options, ledger }) =>
        fault.action === 'kill' &&
        (prefix ?? options.prefix) === options.prefix &&
        ledger.refresh().struckPids.has(pid),
    );
  }

  #armedWith(prefix: string | undefined): Injection[] {
    return [...this.#armed.values()].filter(
      ({ options }) => prefix === undefined || options.prefix === prefix,
    );
  }

  #endSpent(): void {
    const nowMs = performance.now();
    for (const each of this.#armed.values()) {
      if (each.fault.action === 'hold' || !each.ledger.refresh().isSpent) continue;
      each.spentAtMs ??= nowMs;
      if (nowMs - each.spentAtMs >= each.fault.durationMs) this.#end(each);
    }
  }

  #end(injection: Injection): void {
    this.#armed.delete(injection.fault.id);
    this.#ended.set(injection.fault.id, injection);
    for (const [id, { fault }] of this.#ended) {
      if (this.#ended.size <= MAX_ENDED) break;
      this.#ended.delete(id);
      rmSync(fault.ledgerPath, { force: true });
    }
  }
}
