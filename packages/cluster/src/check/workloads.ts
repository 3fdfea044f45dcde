// The two kinds of application: how each is made to write, and how one knows that it has caught up.
import { UserError } from '@odradek/platform';
import type { Fault, TracedRequest } from '../api.ts';
import { type FedRecord, isAcknowledged } from './evidence.ts';
import type { Input, InputRecord } from './input.ts';
import { isUncommitted, readingOf } from './story.ts';
import { nowMs } from './supervisor.ts';
import { CannotJudge, KeepsExiting, Stalled, type Trial } from './trial.ts';
import { counted, missingRecords, shortened } from './verdict.ts';

/** Clients commit every 5 s by default. */
export const COMMIT_PATIENCE_MS = 7000;
/** A record that is still missing after so long without a new one has been given up. */
const QUIET_MS = 8000;
const PROBE_PATIENCE_MS = 5000;
const CALM_RECORD_COUNT = 20;
const CALM_MS = 1000;

export interface Workload {
  /** Sees the application work, with no fault. */
  begin(): Promise<void>;
  /** Has the application write until the fault strikes. False if it `mayMiss`, and did. */
  provoke(fault: Fault, mayMiss?: boolean): Promise<boolean>;
  /** Waits until the application writes again. */
  recover(): Promise<void>;
  /** Waits until whatever is missing will stay missing. */
  catchUp(isLast: boolean): Promise<void>;
}

const hasStruck = async (fault: Fault): Promise<boolean> => (await fault.hits()) > 0;

async function whenQuiet(trial: Trial, isDone: () => boolean): Promise<void> {
  const startMs = nowMs();
  const isQuiet = (): boolean => nowMs() - Math.max(startMs, trial.progressedAtMs) >= QUIET_MS;
  await trial.until(
    async () => {
      await trial.readOutput();
      return isDone() || isQuiet();
    },
    { limitMs: Infinity, withoutRestart: trial.settings.input === undefined },
  );
  await trial.takeLastLook();
}

/** Reads one topic and writes another. */
export class Processor implements Workload {
  readonly #trial: Trial;
  readonly #topic: string;
  readonly #input: Input;

  constructor(trial: Trial, topic: string, input: Input) {
    this.#trial = trial;
    this.#topic = topic;
    this.#input = input;
  }

  async begin(): Promise<void> {
    const { evidence, settings } = this.#trial;
    if ((await this.#trial.cluster.records(settings.output, { limit: 1 })).length > 0)
      throw new UserError(`${settings.output} holds records already. Start with an empty data directory.`);
    try {
      await this.#untilReading();
      const batch = await this.#feed(this.#input.takeBatch());
      await this.#trial.until(async () => (await this.#isOut(batch)) || this.#strays() >= batch.length);
      if (await this.#isOut(batch)) return;
    } catch (error) {
      if (error instanceof KeepsExiting && settings.records === undefined)
        throw new CannotJudge(
          'With no fault, the application keeps exiting. If it needs its own format, give it records.',
        );
      if (!(error instanceof Stalled)) throw error;
    }
    if (evidence.fed.length === 0)
      throw new CannotJudge(`The application never fetched all partitions of ${this.#topic}.`);
    if (this.#strays() > 0)
      throw new CannotJudge(
        `The records in ${settings.output} do not hold their input's id in their ${String(settings.match)}.`,
      );
    throw new CannotJudge(
      `With no fault, ${missingRecords(evidence).length} of ${counted(evidence.fed.length, 'record')} gave no output in ${settings.output}.`,
    );
  }

  async provoke(fault: Fault, mayMiss = false): Promise<boolean> {
    const batch = await this.#feed(this.#input.takeBatch());
    if (batch.length === 0) throw new CannotJudge('The input ran out. Give more records.');
    await this.#trial.until(async () => (await hasStruck(fault)) || (mayMiss && this.#isOut(batch)));
    return this.#trial.until(() => hasStruck(fault), { limitMs: COMMIT_PATIENCE_MS });
  }

  /** Waits for new records, since older ones may be lost. If these have been read and are lost too, more follow. */
  async recover(): Promise<void> {
    await this.#untilReading();
    const batch = await this.#feed(this.#input.takeBatch());
    if (await this.#trial.until(() => this.#isOut(batch), { limitMs: PROBE_PATIENCE_MS })) return;
    const next = await this.#feed(this.#input.takeBatch());
    await this.#trial.until(() => this.#isOut(next.length > 0 ? next : batch));
  }

  async catchUp(isLast: boolean): Promise<void> {
    const { evidence } = this.#trial;
    const rest = isLast ? await this.#feed(this.#input.takeRest()) : [];
    const restIds = new Set(rest.map(({ id }) => id));
    const isMissingAny = (test: (fed: FedRecord) => boolean): boolean =>
      missingRecords(evidence).some(({ fed }) => fed && test(fed));
    const untilNoneIs = (isDue: (fed: FedRecord) => boolean): Promise<boolean> =>
      this.#trial.until(async () => {
        await this.#trial.readOutput();
        return !isMissingAny(isDue);
      });
    const mayCome = (fed: FedRecord): boolean => !readingOf(evidence, fed).skip;
    // However long the application has been quiet, it has not lost what a restart would deliver again.
    const isHeld = (fed: FedRecord): boolean => isUncommitted(evidence, fed) === true && mayCome(fed);

    await untilNoneIs((fed) => restIds.has(fed.id) && (isUncommitted(evidence, fed) ?? true));
    await whenQuiet(this.#trial, () => !isMissingAny(mayCome));
    if (!isMissingAny(isHeld)) return;
    await untilNoneIs(isHeld);
    await whenQuiet(this.#trial, () => !isMissingAny(mayCome));
  }

  /** By default a new consumer starts at the end, and would skip what is fed before it fetches. */
  async #untilReading(): Promise<void> {
    const { evidence, settings } = this.#trial;
    const { partitions, assignment } =
      settings.cluster.topics?.find(({ name }) => name === this.#topic) ?? {};
    const isCurrentFetch = ({ api, timeMs }: TracedRequest): boolean =>
      api === 'Fetch' && evidence.runIndexAt(timeMs) === evidence.runs.length - 1;
    await this.#trial.until(() => {
      const parts = [...evidence.requests, ...this.#trial.pending]
        .filter(isCurrentFetch)
        .flatMap((it) => it.partitions);
      const fetched = new Set(parts.filter(({ topic }) => topic === this.#topic).map((it) => it.partition));
      return fetched.size === (partitions ?? assignment?.length);
    });
  }

  async #feed(batch: readonly InputRecord[]): Promise<readonly InputRecord[]> {
    if (batch.length === 0) return batch;
    const { cluster, evidence, wait } = this.#trial;
    const timeMs = nowMs();
    const positions = await cluster.produce(
      this.#topic,
      batch.map(({ record }) => record),
      wait,
    );
    for (const [index, { id, key }] of batch.entries()) {
      const position = positions[index];
      if (position) evidence.fed.push({ id, key, timeMs, ...position });
    }
    return batch;
  }

  async #isOut(batch: readonly InputRecord[]): Promise<boolean> {
    await this.#trial.readOutput();
    const stored = new Set(this.#trial.evidence.output.map(({ id }) => id));
    return batch.every(({ id }) => stored.has(id));
  }

  #strays(): number {
    const { fed, output } = this.#trial.evidence;
    const ids = new Set<string | undefined>(fed.map(({ id }) => id));
    return output.filter(({ id }) => !ids.has(id)).length;
  }
}

/** Writes by itself. If it is a script that ends, it is run again for each fault. */
export class LoneProducer implements Workload {
  readonly #trial: Trial;

  constructor(trial: Trial) {
    this.#trial = trial;
  }

  async begin(): Promise<void> {
    const { evidence, application, settings } = this.#trial;
    await this.#untilWritten(() => evidence.sends.some(isAcknowledged));
    const hasShownEnough = (): boolean =>
      evidence.sends.length >= CALM_RECORD_COUNT || !application.isRunning;
    await this.#trial.until(hasShownEnough, { limitMs: CALM_MS, withoutRestart: true });
    if (evidence.sends.some(({ id }) => id === undefined))
      throw new CannotJudge(
        `Not all records in ${settings.output} hold an id in their ${String(settings.match)}.`,
      );
    this.#requireDistinctRecords();
  }

  provoke(fault: Fault): Promise<boolean> {
    return this.#untilWritten(() => hasStruck(fault));
  }

  async recover(): Promise<void> {
    const { evidence, application } = this.#trial;
    const [startMs, knownCount] = [nowMs(), evidence.sends.length];
    const hasWritten = (): boolean =>
      evidence.sends.slice(knownCount).some((it) => it.request.timeMs > startMs && isAcknowledged(it));
    await this.#trial.until(() => !application.isRunning || hasWritten(), {
      limitMs: QUIET_MS,
      withoutRestart: true,
    });
  }

  async catchUp(): Promise<void> {
    const { evidence } = this.#trial;
    // A crash on a failed write may be meant to have the next run send it.
    if (evidence.runs.at(-1)?.end?.exitCode) {
      await this.#trial.restart();
      await this.recover();
    }
    evidence.cutoffMs = nowMs();
    // One that goes on writing is never quiet.
    const isDone = (): boolean =>
      missingRecords(evidence).length === 0 || nowMs() - evidence.cutoffMs >= QUIET_MS;
    await whenQuiet(this.#trial, isDone);
    this.#requireDistinctRecords();
  }

  /** Nothing says that a producer has more to write, so silence is no finding. */
  async #untilWritten(condition: () => boolean | Promise<boolean>): Promise<boolean> {
    const { evidence, settings } = this.#trial;
    try {
      return await this.#trial.until(condition);
    } catch (error) {
      const isSilent =
        error instanceof Stalled || (error instanceof KeepsExiting && !evidence.runs.at(-1)?.end?.exitCode);
      if (!isSilent) throw error;
      if (evidence.sends.length > 0) await this.catchUp();
      throw new CannotJudge(`The application wrote nothing to ${settings.output} for the faults to strike.`, {
        cause: 'silence',
      });
    }
  }

  #requireDistinctRecords(): void {
    const { evidence, settings } = this.#trial;
    const lookalike = settings.match === undefined ? evidence.findLookalike() : undefined;
    if (lookalike === undefined) return;
    evidence.cutoffMs = -Infinity;
    throw new CannotJudge(
      `Several records are ${shortened(lookalike)}, so a repeat cannot be told from a new one. Give each an id, and match on it.`,
    );
  }
}
