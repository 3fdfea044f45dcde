import assert from 'node:assert/strict';
import { messageOf, UserError, type LogLevel } from '@odradek/platform';
import type { BrokerState } from '../api.ts';
import type { BrokerControls } from '../faults/broker-faults.ts';
import type { Janitor } from '../host/janitor.ts';
import { mayBeBuffering } from '../trace/trace-file.ts';
import { Turns, unlessSlow, within } from '../waiting.ts';
import type { BrokerPlan } from './broker-plan.ts';
import { BrokerProcess, ProcessEndedError } from './broker-process.ts';
import type { BrokerAddresses } from './commands.ts';

/** A process may have been frozen from outside. */
const MAX_FLUSH_MS = 5000;
const MAX_FLUSH_BEFORE_KILL_MS = 1000;

export interface BrokerDescription extends BrokerAddresses {
  readonly id: number;
  readonly state: BrokerState;
  readonly pid: number | undefined;
  readonly logDirectories: readonly string[];
  readonly logFile: string;
}

export interface BrokerSurroundings {
  readonly janitor: Janitor;
  readonly logLevel: LogLevel;
  readonly timeoutMs: number;
  /** Whether a process can be frozen with SIGSTOP, which Windows lacks. */
  readonly hasSignals: boolean;
  /** A promise, so that a broker loads its code while ZooKeeper starts. */
  readonly connectString: Promise<string>;
  faultsOf(brokerId: number): BrokerControls;
  /** Its process is gone, for whatever reason. */
  onEnded(brokerId: number): void;
  wasKilledByFault(pid: number): boolean;
  /** A property is ignored, or a broker has exited without being told to. */
  onWarning(message: string): void;
}

function ignoreEnded(error: unknown): void {
  if (!(error instanceof ProcessEndedError)) throw error;
}

/** A broker's life across its processes. Steps run one after another, except `kill`, which cuts in. */
export class LocalBroker {
  readonly plan: BrokerPlan;
  /** Of its latest process, which may have ended. */
  lastPid = 0;
  readonly #surroundings: BrokerSurroundings;
  readonly #turns = new Turns();
  #state: BrokerState = 'stopped';
  #process: BrokerProcess | undefined;
  #addresses: BrokerAddresses = { address: '', externalAddress: undefined, httpAddress: '' };
  #killCount = 0;
  #isRetired = false;
  #hasHadDiskFault = false;

  constructor(plan: BrokerPlan, surroundings: BrokerSurroundings) {
    this.plan = plan;
    this.#surroundings = surroundings;
  }

  get id(): number {
    return this.plan.id;
  }

  get state(): BrokerState {
    return this.#state;
  }

  /** Since its process started. If so, a directory may be offline until the next start. */
  get hasHadDiskFault(): boolean {
    return this.#hasHadDiskFault;
  }

  describe(): BrokerDescription {
    const { id, logDirectories, logFile } = this.plan;
    return { id, state: this.#state, pid: this.#process?.pid, ...this.#addresses, logDirectories, logFile };
  }

  /** The process, which must be able to answer. */
  running(): BrokerProcess {
    if (this.#state !== 'running') throw new UserError(`Broker ${this.id} is ${this.#state}.`);
    assert(this.#process);
    return this.#process;
  }

  start(): Promise<void> {
    const killCount = this.#killCount;
    return this.#turns.run(async () => {
      if (this.#state === 'stopping') await this.#process?.ended;
      if (this.#isRetired) throw new UserError('The cluster is closed.');
      if (this.#killCount !== killCount)
        throw new UserError(`Broker ${this.id} was killed before it started.`);
      if (this.#state === 'stopped') await this.#launch();
      else if (this.#state !== 'running')
        throw new UserError(`Broker ${this.id} is ${this.#state}: resume it.`);
    });
  }

  stop(): Promise<void> {
    return this.#turns.run(async () => {
      await this.#thaw();
      const process = this.#process;
      if (!process) return;
      this.#state = 'stopping';
      try {
        await this.#limit(`Stopping broker ${this.id}`, process.call('stop').catch(ignoreEnded));
      } finally {
        await this.#endProcess();
      }
    });
  }

  /** A start that was asked for earlier fails, whether it is under way or waiting for its turn. */
  async kill(): Promise<void> {
    this.#killCount++;
    const process = this.#process;
    // A test that kills a broker must find in the trace all that its clients were answered before.
    if (this.#state === 'running' && !this.#isRetired && this.#mayHoldTrace()) {
      this.#state = 'stopping';
      await this.flushTrace(MAX_FLUSH_BEFORE_KILL_MS);
    }
    if (this.#process === process) await this.#endProcess();
  }

  /** Kills it for good. */
  retire(): Promise<void> {
    this.#isRetired = true;
    return this.kill();
  }

  pause(): Promise<void> {
    return this.#freeze('paused');
  }

  hang(): Promise<void> {
    return this.#freeze('hung');
  }

  resume(): Promise<void> {
    return this.#turns.run(async () => {
      if (this.#state === 'stopped') throw new UserError(`Broker ${this.id} is stopped: start it.`);
      await this.#thaw();
    });
  }

  /** Makes it run, whatever its state. */
  async revive(): Promise<void> {
    await this.#turns.run(() => this.#thaw());
    await this.start();
  }

  /** A broker that cannot answer now is told when it starts or resumes. */
  async pushFaults(): Promise<void> {
    if (this.#state === 'paused' || this.#state === 'hung') return;
    await this.#process?.call('setFaults', this.#currentFaults()).catch(ignoreEnded);
  }

  /** False if it cannot answer now. */
  async flushTrace(timeoutMs = MAX_FLUSH_MS): Promise<boolean> {
    if (this.#state === 'paused' || this.#state === 'hung' || this.#state === 'starting') return false;
    const flushed = this.#process?.call('flushTrace').catch(ignoreEnded) ?? Promise.resolve();
    return (await unlessSlow(timeoutMs, flushed)) !== undefined;
  }

  #mayHoldTrace(): boolean {
    const { enabled, directory } = this.#surroundings.faultsOf(this.id).trace;
    return enabled && mayBeBuffering(directory);
  }

  #currentFaults(): BrokerControls {
    const faults = this.#surroundings.faultsOf(this.id);
    this.#hasHadDiskFault ||= faults.directories.length > 0;
    return faults;
  }

  #limit<T>(what: string, work: Promise<T>): Promise<T> {
    return within(this.#surroundings.timeoutMs, what, work);
  }

  async #launch(): Promise<void> {
    const { janitor, logLevel } = this.#surroundings;
    const process = new BrokerProcess(this.plan.logFile, janitor);
    this.#process = process;
    this.lastPid = process.pid ?? 0;
    this.#state = 'starting';
    this.#hasHadDiskFault = false;
    void process.ended.then((how) => this.#onEnded(how));
    try {
      const properties = {
        'zookeeper.connect': await this.#surroundings.connectString,
        ...this.plan.properties,
      };
      const faults = this.#currentFaults();
      const { addresses, warnings } = await this.#limit(
        'The start',
        process.call('start', { properties, logLevel, faults }),
      );
      this.#addresses = addresses;
      this.#advance('starting', 'running');
      for (const warning of warnings) this.#surroundings.onWarning(warning);
    } catch (error) {
      await this.#endProcess();
      throw new UserError(`Broker ${this.id} did not start: ${messageOf(error)}`, { cause: error });
    }
  }

  async #endProcess(): Promise<void> {
    if (!this.#process) return;
    this.#state = 'stopping';
    this.#process.signal('SIGKILL');
    await this.#process.ended;
  }

  #freeze(state: 'paused' | 'hung'): Promise<void> {
    return this.#turns.run(async () => {
      if (this.#state === state) return;
      const process = this.running();
      if (state === 'paused' && this.#surroundings.hasSignals) process.signal('SIGSTOP');
      else await process.call('block', state === 'paused' ? 'all' : 'main');
      this.#advance('running', state);
    });
  }

  async #thaw(): Promise<void> {
    const state = this.#state;
    if (state !== 'paused' && state !== 'hung') return;
    this.#state = 'running';
    // Sent first, so that the faults are among the first things that the broker reads.
    const pushed = this.pushFaults();
    if (state === 'paused' && this.#surroundings.hasSignals) this.#process?.signal('SIGCONT');
    else this.#process?.unblock();
    await pushed;
  }

  /** Does nothing if a kill has come in between. */
  #advance(from: BrokerState, to: BrokerState): void {
    if (this.#state === from) this.#state = to;
  }

  #onEnded(how: string): void {
    const wasExpected =
      this.#state === 'stopping' ||
      this.#state === 'starting' ||
      this.#surroundings.wasKilledByFault(this.lastPid);
    this.#state = 'stopped';
    this.#process = undefined;
    this.#surroundings.onEnded(this.id);
    if (!wasExpected)
      this.#surroundings.onWarning(`Broker ${this.id} ended (${how}). See ${this.plan.logFile}.`);
  }
}
