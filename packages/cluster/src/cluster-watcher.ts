import {
  bestInformedId,
  findController,
  findLeader,
  healthProblems,
  recentRepairs,
  startProblems,
  statusProblems,
  type ViewRequest,
  type Views,
} from '@odradek/observer';
import { UserError } from '@odradek/platform';
import type { LocalBroker } from './brokers/local-broker.ts';
import { unlessSlow, waitFor } from './waiting.ts';

/** A broker that is silent for this long is asked again. */
const VIEW_TIMEOUT_MS = 1000;

export interface Inspection {
  readonly controllerId: number | undefined;
  readonly problems: readonly string[];
  readonly repairs: readonly string[];
}

/** Asks the running brokers what they believe, and waits for the answers to add up. */
export class ClusterWatcher {
  readonly #brokers: readonly LocalBroker[];
  #isClosed = false;

  /** `brokers` may grow. */
  constructor(brokers: readonly LocalBroker[]) {
    this.#brokers = brokers;
  }

  controller(timeoutMs: number): Promise<number> {
    return waitFor('a controller', timeoutMs, async () => findController(await this.#views({})));
  }

  leader(topic: string, partition: number, timeoutMs: number): Promise<number> {
    return waitFor(`a leader of ${topic}-${partition}`, timeoutMs, async () =>
      findLeader(await this.#views({ leaderOf: { topic, partition } })),
    );
  }

  /** One look, with no wait. */
  async inspect(): Promise<Inspection> {
    const views = await this.#views({ runningIds: this.#runningIds(), listsRefusals: true });
    const controller = findController(views);
    return {
      controllerId: 'value' in controller ? controller.value : undefined,
      problems: statusProblems(views),
      repairs: recentRepairs(views),
    };
  }

  async waitUntilHealthy(timeoutMs: number): Promise<void> {
    await this.#waitForNoProblems('a healthy cluster', timeoutMs, () => ({ runningIds: this.#runningIds() }));
  }

  /** Health but for the damaged partitions. */
  async waitUntilStarted(timeoutMs: number): Promise<void> {
    await this.#waitForNoProblems(
      'a healthy cluster',
      timeoutMs,
      () => ({ runningIds: this.#runningIds() }),
      startProblems,
    );
  }

  /** Health but for the partitions. */
  async waitForAgreement(timeoutMs: number): Promise<void> {
    await this.#waitForNoProblems('the brokers to agree', timeoutMs, () => ({}));
  }

  /** The running broker with the newest metadata. */
  async bestInformed(): Promise<LocalBroker> {
    const id = bestInformedId(await this.#views({}));
    const broker = this.#brokers.find((candidate) => candidate.id === id);
    if (!broker) throw new UserError('No broker is running.');
    return broker;
  }

  /** Waits until what one broker knows now has reached all that run and are registered. */
  async waitForSpread(timeoutMs: number): Promise<void> {
    let version: number | undefined;
    await waitFor('the change to reach the brokers', timeoutMs, async () => {
      const views = await this.#views({});
      const newest = views.get(bestInformedId(views) ?? -1);
      if (!newest) return { problems: ['no broker answers'] };
      const wanted = (version ??= newest.version);
      const late = newest.liveIds.filter((id) => views.has(id) && (views.get(id)?.version ?? -1) < wanted);
      return late.length === 0 ? { value: true } : { problems: late.map((id) => `broker ${id} lacks it`) };
    });
  }

  /** Fails the waits that are under way. */
  close(): void {
    this.#isClosed = true;
  }

  async #waitForNoProblems(
    what: string,
    timeoutMs: number,
    request: () => ViewRequest,
    problemsOf = healthProblems,
  ): Promise<void> {
    await waitFor(what, timeoutMs, async () => {
      const problems = problemsOf(await this.#views(request()));
      return problems.length === 0 ? { value: true } : { problems };
    });
  }

  #runningIds(): number[] {
    return this.#brokers
      .filter(({ state }) => state === 'running' || state === 'starting')
      .map(({ id }) => id);
  }

  async #views(request: ViewRequest): Promise<Views> {
    if (this.#isClosed) throw new UserError('The cluster is closed.');
    const runningIds = this.#runningIds();
    const entries = this.#brokers
      .filter(({ id }) => runningIds.includes(id))
      .map(async (broker) => {
        if (broker.state !== 'running') return [broker.id, undefined] as const;
        // A broker that dies meanwhile is left out of the next look.
        const view = broker
          .running()
          .call('view', request)
          .catch(() => undefined);
        return [broker.id, (await unlessSlow(VIEW_TIMEOUT_MS, view))?.value] as const;
      });
    return new Map(await Promise.all(entries));
  }
}
