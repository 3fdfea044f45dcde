import {
  CLOSE_CONNECTION,
  type Exchange,
  type Outcome,
  type Reply,
  type Stage,
  type Step,
  throttled,
  whenReady,
  withRefusal,
} from '@odradek/broker';
import { nextTurn } from '@odradek/platform';
import type { Api } from '@odradek/protocol';
import { matchesHeader } from './aim.ts';
import type { AimedFault } from './broker-faults.ts';
import { FaultLedger } from './fault-ledger.ts';
import { Target } from './request-parts.ts';

export interface FaultStageHost {
  /** `reply` is what the request came to before the fault changed it. */
  onStrike(exchange: Exchange, fault: AimedFault, reply?: Reply<Api>): void;
  die(): never;
}

interface Armed {
  readonly fault: AimedFault;
  readonly ledger: FaultLedger;
  /** Each lets a request that the fault holds or delays go on. */
  readonly releases: Set<() => void>;
}

/** The stage of a broker's pipeline at which aimed faults strike. Each fault is a stage within it. */
export class FaultStage {
  readonly #host: FaultStageHost;
  /** From the outermost in. */
  #armed: readonly Armed[] = [];
  #isDying = false;

  constructor(host: FaultStageHost) {
    this.#host = host;
  }

  /** `faults` are all that are in force, oldest first. */
  arm(faults: readonly AimedFault[]): void {
    const earlier = new Map(this.#armed.map((armed) => [armed.fault.id, armed]));
    const all = faults.map((fault): Armed => {
      const known = earlier.get(fault.id);
      earlier.delete(fault.id);
      return known ?? { fault, ledger: new FaultLedger(fault.ledgerPath, fault), releases: new Set() };
    });
    // The oldest fault gets the first look: at a request on its way in, and at a reply on its way out.
    const after = all.filter(({ fault }) => fault.isAfter);
    this.#armed = [...after.toReversed(), ...all.filter(({ fault }) => !fault.isAfter)];
    for (const { releases } of earlier.values()) for (const release of releases) release();
  }

  readonly stage: Stage = (exchange, next) => {
    if (this.#armed.length === 0) return next(exchange);
    const { broker, handler, clientId } = exchange;
    const isAimedHere = ({ fault, ledger }: Armed): boolean =>
      !ledger.isSpent && matchesHeader(fault.aim, broker.brokerId, handler.api.name, clientId ?? '');
    return this.#armed
      .filter(isAimedHere)
      .reduceRight<Step>(
        (inner, armed) => (each) => this.#pass(armed, each, inner),
        next,
      )(exchange);
  };

  #pass(armed: Armed, exchange: Exchange, next: Step): Outcome {
    const { fault } = armed;
    const target = new Target(fault.aim, exchange);
    const { isNamed, needsReply } = target;
    if (!isNamed && !needsReply) return next(exchange);
    if (!fault.isAfter && !needsReply)
      return this.#draw(armed, exchange) ? this.#strikeBefore(armed, target, exchange, next) : next(exchange);

    return whenReady(next(exchange), (reply) => {
      const matches =
        (isNamed || target.isAnsweredIn(reply)) && (!fault.isAfter || target.hasSucceeded(reply));
      return matches && this.#draw(armed, exchange, reply)
        ? this.#strikeAfter(armed, target, exchange, reply)
        : reply;
    });
  }

  #draw(armed: Armed, exchange: Exchange, reply?: Reply<Api>): boolean {
    const { brokerId, platform } = exchange.broker;
    try {
      // It may have been cleared while the request waited.
      if (this.#isDying || !this.#armed.includes(armed) || !armed.ledger.draw(brokerId)) return false;
    } catch (error) {
      platform.logger.error(
        { err: error },
        `Fault ${armed.fault.id} cannot count its hits, and does not strike`,
      );
      return false;
    }
    this.#host.onStrike(exchange, armed.fault, reply);
    return true;
  }

  #strikeBefore(armed: Armed, target: Target, exchange: Exchange, next: Step): Outcome {
    const { action, errorCode, durationMs } = armed.fault;
    switch (action) {
      case 'error':
      case 'errorAfter': {
        const { refusal, rest } = target.refuse(errorCode);
        if (rest === undefined) return refusal;
        return whenReady(next({ ...exchange, request: rest }), (reply) =>
          withRefusal(exchange, reply, refusal),
        );
      }
      case 'disconnect':
      case 'dropResponse':
        return hangUp(exchange);
      case 'delay':
      case 'hold': {
        const released = wait(armed, exchange);
        const outcome = released.then(() => next(exchange));
        // Registered second, so this request takes effect before the connection's next one starts.
        exchange.connection.holdUntil(released);
        return outcome;
      }
      case 'throttle':
        return whenReady(next(exchange), (reply) => throttled(exchange, reply, durationMs));
      case 'kill':
        return this.#die(exchange);
    }
  }

  #strikeAfter(armed: Armed, target: Target, exchange: Exchange, reply: Reply<Api>): Outcome {
    const { action, errorCode, durationMs } = armed.fault;
    switch (action) {
      case 'error':
      case 'errorAfter':
        return target.fail(reply, errorCode);
      case 'disconnect':
      case 'dropResponse':
        return hangUp(exchange);
      case 'delay':
      case 'hold':
        return wait(armed, exchange).then(() => reply);
      case 'throttle':
        return throttled(exchange, reply, durationMs);
      case 'kill':
        return this.#die(exchange);
    }
  }

  /** At the end of the turn, when the earlier answers have left and the log has written what acks=0 appended. */
  #die(exchange: Exchange): Outcome {
    this.#isDying = true;
    hangUp(exchange);
    return nextTurn(exchange.broker.platform.clock).then(() => this.#host.die());
  }
}

/** The connection closes once the earlier answers have left, and no later request starts meanwhile. */
function hangUp({ connection }: Exchange): Reply<Api> {
  connection.holdUntil(new Promise(() => undefined));
  return CLOSE_CONNECTION;
}

function wait({ fault, releases }: Armed, { broker }: Exchange): Promise<void> {
  return new Promise((resolve) => {
    const release = (): void => {
      timer?.cancel();
      releases.delete(release);
      resolve();
    };
    const timer =
      fault.action === 'delay' ? broker.platform.clock.schedule(fault.durationMs, release) : undefined;
    releases.add(release);
  });
}
