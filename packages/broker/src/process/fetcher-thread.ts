import { createNodeThreadPlatform, nodeParentThread, type ThreadPlatform } from '@odradek/platform';
import { runFetcherThread } from '@odradek/replication';

export interface FetcherThreadOptions {
  readonly wrapPlatform?: (platform: ThreadPlatform) => ThreadPlatform;
}

export function startFetcherThread({ wrapPlatform }: FetcherThreadOptions = {}): void {
  const { port, logger } = nodeParentThread();
  const platform = createNodeThreadPlatform({ ...logger, isLazy: true });
  runFetcherThread(wrapPlatform?.(platform) ?? platform, port);
}
