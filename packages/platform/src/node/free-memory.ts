import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { isMovable } from './threads.ts';

let nowhere: MessagePort | undefined;

/**
 * V8 collects its whole heap for every few megabytes of buffers that it is left to find. Memory that is moved to a
 * closed port is freed at once instead, and its views become empty.
 */
export function freeMemory({ buffer }: Uint8Array): void {
  if (!isMovable(buffer)) return;
  if (!nowhere) (nowhere = new MessageChannel().port1).close();
  nowhere.postMessage(null, [buffer as ArrayBuffer]);
}
