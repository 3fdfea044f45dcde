export type ThreadKind = 'control' | 'fetcher' | 'inflater';

/** One end of an ordered channel between two threads. Messages are cloned, so a Buffer arrives as a Uint8Array. */
export interface Port {
  /** Each buffer in `transfer` moves instead of being copied, and the sender must not touch it again. */
  post(message: unknown, transfer?: readonly Uint8Array[]): void;
  /** Messages wait until this is called. */
  onMessage(listener: (message: unknown) => void): void;
}

export interface Thread extends Port {
  /** Called once, whether the thread threw, ran out of work or was terminated. */
  onExit(listener: (error?: Error) => void): void;
  terminate(): Promise<void>;
}

export interface Threads {
  /** The process's entry point decides what code each kind runs. `name` tags the thread's log lines. */
  spawn(kind: ThreadKind, name: string): Thread;
}

/** Views the same bytes as a Buffer, without copying. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
