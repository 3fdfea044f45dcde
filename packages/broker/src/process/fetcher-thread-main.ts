import { startFetcherThread } from './fetcher-thread.ts';

startFetcherThread();
