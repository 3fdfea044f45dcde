import type { Port, ThreadPlatform } from '@odradek/platform';
import { type RpcPeer, ThreadRpc } from '@odradek/rpc';

/** Both ends of a link inside one thread, by which a broker is its own peer without touching the network. */
export function loopbackPair(platform: ThreadPlatform): [RpcPeer, RpcPeer] {
  const listeners: ((message: unknown) => void)[] = [];
  const portAt = (end: 0 | 1): Port => ({
    post: (message) => queueMicrotask(() => listeners[1 - end]?.(message)),
    onMessage: (listener) => (listeners[end] = listener),
  });
  return [new ThreadRpc(platform, portAt(0)), new ThreadRpc(platform, portAt(1))];
}
