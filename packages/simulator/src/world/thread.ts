import { movableMemory, type Port, type Random, type Thread } from '@odradek/platform';
import type { Actor } from './actor.ts';

const MAX_START_MS = 20;
const HOP_MS = 0.02;

/** A worker thread of `parent`, which runs `body` on `actor`. */
export function startThread(parent: Actor, actor: Actor, random: Random, body: (port: Port) => void): Thread {
  if (!parent.isAlive) actor.kill();
  const [outer, inner] = [new Mailbox(parent), new Mailbox(actor)];
  actor.after(random.fraction() * MAX_START_MS, () => body(inner.portTo(outer)));
  let isTerminated = false;
  return {
    ...outer.portTo(inner),
    onExit(listener) {
      const report = (): void => listener(isTerminated ? undefined : new Error('The thread was killed'));
      actor.onDeath(() => parent.after(HOP_MS, report));
    },
    terminate() {
      isTerminated = true;
      actor.kill();
      return new Promise((resolve) => parent.after(HOP_MS, resolve));
    },
  };
}

/** What a thread has been sent. Messages are really copied, and large buffers really move, so sharing is caught. */
class Mailbox {
  readonly #owner: Actor;
  readonly #messages: unknown[] = [];
  #listener: ((message: unknown) => void) | undefined;

  constructor(owner: Actor) {
    this.#owner = owner;
  }

  portTo(other: Mailbox): Port {
    return {
      post: (message, transfer) => {
        if (!this.#owner.isAlive) return;
        const moved = movableMemory(transfer);
        other.#messages.push(
          moved.length > 0 ? structuredClone(message, { transfer: moved }) : clone(message),
        );
        other.#deliverSoon();
      },
      onMessage: (listener) => {
        this.#listener = listener;
        this.#messages.forEach(() => this.#deliverSoon());
      },
    };
  }

  #deliverSoon(): void {
    this.#owner.after(HOP_MS, () => {
      if (this.#messages.length > 0) this.#listener?.(this.#messages.shift());
    });
  }
}

const isReference = (value: unknown): value is object =>
  value !== null && (typeof value === 'object' || typeof value === 'function');

/** structuredClone, several times faster for plain data. */
function clone(value: unknown): unknown {
  if (!isReference(value)) return value;
  if (Array.isArray(value)) return value.map(clone);
  if (value instanceof Uint8Array) return new Uint8Array(value);
  if (Object.getPrototypeOf(value) !== Object.prototype) return structuredClone(value);
  const copy: Record<string, unknown> = { ...value };
  for (const key in copy) if (isReference(copy[key])) copy[key] = clone(copy[key]);
  return copy;
}
