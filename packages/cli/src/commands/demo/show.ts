import { constants } from 'node:os';
import { deferred, messageOf } from '@odradek/platform';
import { notify, plural, write } from '../admin/common/output.ts';

const SIGNALS = ['SIGHUP', 'SIGINT', 'SIGTERM'] as const;

interface Closable {
  close(): Promise<void> | void;
}

/** One run of a demo: what it says, whether its claims hold, and what it must clean up. */
export class Show {
  /** Whether its clusters have TLS, SASL and an authorizer. */
  readonly isSecured: boolean;
  readonly #cleanUps: (() => Promise<void> | void)[] = [];
  #cleaned = Promise.resolve();
  #claimCount = 0;
  #failedCount = 0;
  #isOver = false;

  constructor(isSecured = false) {
    this.isSecured = isSecured;
  }

  say(...lines: string[]): void {
    if (!this.#isOver) void write(lines.map((line) => `${line}\n`).join(''));
  }

  /** A demo goes on after a failed claim, since what follows may explain it. */
  claim(holds: boolean, statement: string): void {
    this.#claimCount++;
    if (!holds) this.#failedCount++;
    this.say(`${holds ? '  ok  ' : 'FAILED'} ${statement}`);
  }

  /** Opens something that the next `cleanUp` closes, even if it is still opening by then. */
  async use<T extends Closable>(open: () => Promise<T> | T): Promise<T> {
    if (this.#isOver) throw new Error('The demo is over');
    const opening = Promise.resolve(open());
    this.#cleanUps.push(() =>
      opening.then(
        (resource) => resource.close(),
        () => undefined,
      ),
    );
    return opening;
  }

  /** Last opened, first closed. A step that fails does not keep the rest from running. */
  cleanUp(): Promise<void> {
    for (const step of this.#cleanUps.splice(0).reverse()) this.#cleaned = this.#cleaned.finally(step);
    return this.#cleaned;
  }

  /** Returns the exit code. */
  conclude(): number {
    const claims = plural(this.#claimCount, 'claim');
    this.say('', this.#failedCount > 0 ? `${this.#failedCount} of ${claims} failed.` : `All ${claims} held.`);
    return this.#failedCount > 0 ? 1 : 0;
  }

  end(): Promise<void> {
    this.#isOver = true;
    return this.cleanUp();
  }
}

function reportFailure(error: unknown): number {
  notify(`odradek: the demo failed: ${messageOf(error)}`);
  return 1;
}

/** Plays a demo until it ends or a signal arrives, cleans up, and exits the process. */
export async function perform(play: (show: Show) => Promise<void>, isSecured = false): Promise<never> {
  const show = new Show(isSecured);
  const interrupted = deferred<number>();
  for (const signal of SIGNALS)
    process.on(signal, () => interrupted.resolve(128 + constants.signals[signal]));

  const played = play(show).then(() => show.conclude());
  const exitCode = await Promise.race([played, interrupted.promise]).catch(reportFailure);
  const finalCode = await show.end().then(() => exitCode, reportFailure);
  // An interrupted demo is still waiting for something, so the process would not end by itself.
  await write('');
  return process.exit(finalCode);
}
