import { createHash } from 'node:crypto';
import type { Clock, Labels, Platform, Sample } from '@odradek/platform';
import type { LiveConfig } from '../config/live-config.ts';
import { type Meter, SampledRate, TokenBucket, type Windows } from './meters.ts';
import { ADDRESS_QUOTA_KEY, type ClientQuotaKey, type QuotaKey, QuotaTable } from './quota-table.ts';

/** Clients choose their ids, and under a default quota each gets an account. The longest unused one makes room. */
export const MAX_ACCOUNTS = 20_000;
const MAX_NAME_LENGTH = 200;
/** The most that a response's field, and a timer, can hold. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** What those who share one quota have used of it, on this broker. */
export class Account {
  perSecond = 0;
  used = 0;
  throttleTimeMs = 0;
  readonly labels: Labels;
  readonly #clock: Clock;
  readonly #meter: Meter;

  constructor(clock: Clock, meter: Meter, labels: Labels) {
    this.#clock = clock;
    this.#meter = meter;
    this.labels = labels;
  }

  /** Positive while the quota is exceeded. */
  get delayMs(): number {
    return Math.min(this.#meter.delayMs(this.perSecond, this.#clock.monotonicMs()), MAX_DELAY_MS);
  }

  /** Returns the delay that it leads to. A negative amount is a refund. */
  charge(amount: number): number {
    this.#meter.record(amount, this.perSecond, this.#clock.monotonicMs());
    this.used += amount;
    return this.delayMs;
  }
}

/** The quotas that are set, and the accounts that are kept against them. */
export class ClientQuotas {
  readonly table = new QuotaTable();
  readonly windows: Windows;
  readonly #mutationWindows: Windows;
  readonly #clock: Clock;
  /** In the order of their last use. */
  readonly #accounts = new Map<string, Account>();

  constructor({ clock, metrics }: Pick<Platform, 'clock' | 'metrics'>, config: Pick<LiveConfig, 'get'>) {
    const windowsOf = (prefix: 'quota' | 'controller.quota'): Windows => ({
      count: config.get(`${prefix}.window.num`),
      sizeMs: config.get(`${prefix}.window.size.seconds`) * 1000,
    });
    this.#clock = clock;
    this.windows = windowsOf('quota');
    this.#mutationWindows = windowsOf('controller.quota');
    const labelNames = ['quota', 'user', 'client_id', 'ip'];
    const read = (field: 'used' | 'throttleTimeMs') => (): Sample[] =>
      Array.from(this.#accounts.values(), (account) => ({ labels: account.labels, value: account[field] }));
    metrics.gauge(
      {
        name: 'odradek_quota_used',
        help: "What has been charged to a quota, in the quota's unit.",
        labelNames,
      },
      read('used'),
    );
    metrics.counter(
      { name: 'odradek_quota_throttle_time_ms_total', help: 'Delays that a quota has imposed.', labelNames },
      read('throttleTimeMs'),
    );
  }

  /** Undefined if no such quota holds for this client. */
  accountOf(key: ClientQuotaKey, user: string, clientId: string): Account | undefined {
    const quota = this.table.ofClient(key, user, clientId);
    return quota && this.#account(key, quota.perSecond, quota.user, quota.clientId);
  }

  /** Charges a new connection to its address, unless that would exceed the quota. */
  admitsConnection(host: string): boolean {
    const perSecond = this.table.connectionRateOf(host);
    if (perSecond === undefined) return true;
    const account = this.#account(ADDRESS_QUOTA_KEY, perSecond, undefined, undefined, host);
    if (account.charge(1) === 0) return true;
    account.charge(-1);
    return false;
  }

  #account(quota: QuotaKey, perSecond: number, ...names: (string | undefined)[]): Account {
    const [user = '', clientId = '', ip = ''] = names.map(shortened);
    const id = JSON.stringify([quota, user, clientId, ip]);
    const account = this.#accounts.get(id) ?? this.#open({ quota, user, client_id: clientId, ip });
    this.#accounts.delete(id);
    this.#accounts.set(id, account);
    account.perSecond = perSecond;
    return account;
  }

  #open(labels: Labels): Account {
    const [longestUnused = ''] = this.#accounts.keys();
    if (this.#accounts.size >= MAX_ACCOUNTS) this.#accounts.delete(longestUnused);
    const isBucket = labels.quota === 'controller_mutation_rate';
    const meter = isBucket ? new TokenBucket(this.#mutationWindows) : new SampledRate(this.windows);
    return new Account(this.#clock, meter, labels);
  }
}

function shortened(name = ''): string {
  return name.length <= MAX_NAME_LENGTH ? name : createHash('sha256').update(name).digest('base64url');
}
