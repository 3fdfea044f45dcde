import { KafkaError } from '@odradek/protocol';
import { SegmentChangedError } from '../segment/segment.ts';

const ignore = (): void => undefined;

/** A KafkaError here means that the log was closed or its directory failed, which is reported elsewhere. */
export function ignoreClosure(error: unknown): void {
  if (!(error instanceof KafkaError)) throw error;
}

export function inBackground(work: Promise<unknown>): void {
  work.catch(ignoreClosure);
}

/** Orders the asynchronous work on one log's files, and turns their failures into Kafka's errors. */
export class LogTasks {
  readonly #translate: (error: unknown) => unknown;
  #closedBy: KafkaError | undefined;
  #queue: Promise<void> = Promise.resolve();
  #readers: Set<Promise<unknown>> | undefined;
  #readGate: Promise<void> | undefined;

  constructor(translate: (error: unknown) => unknown) {
    this.#translate = translate;
  }

  get isOpen(): boolean {
    return !this.#closedBy;
  }

  assertOpen(): void {
    if (this.#closedBy) throw this.#closedBy;
  }

  close(reason: KafkaError): void {
    this.#closedBy ??= reason;
  }

  now<T>(task: () => T): T {
    this.assertOpen();
    try {
      return task();
    } catch (error) {
      throw this.#translate(error);
    }
  }

  /** Runs after the tasks queued before it. Whatever syncs, renames or removes files goes through here. */
  serially<T>(task: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(() => this.#run(task));
    this.#queue = result.then(ignore, ignore);
    return result;
  }

  /** Runs beside other tasks. Undefined if a segment changed under it. */
  async reading<T>(task: () => Promise<T>): Promise<{ value: T } | undefined> {
    while (this.#readGate) await this.#readGate;
    const result = this.#run(task);
    (this.#readers ??= new Set()).add(result);
    try {
      return { value: await result };
    } catch (error) {
      if (error instanceof SegmentChangedError) return undefined;
      throw error;
    } finally {
      this.#readers.delete(result);
    }
  }

  /** Like `serially`, with no read under way either. */
  alone(task: () => void): Promise<void> {
    const result = this.serially(async () => {
      await Promise.allSettled([...(this.#readers ?? [])]);
      task();
    });
    this.#readGate = result.catch(ignore).then(() => (this.#readGate = undefined));
    return result;
  }

  /** After `close`, resolves once nothing touches the files any more. */
  async idle(): Promise<void> {
    await Promise.allSettled([...(this.#readers ?? [])]);
    await this.#queue;
  }

  async #run<T>(task: () => Promise<T>): Promise<T> {
    this.assertOpen();
    try {
      return await task();
    } catch (error) {
      throw this.#translate(error);
    }
  }
}
