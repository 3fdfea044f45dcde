import { startFetcherThread } from '@odradek/broker';
import { withFaultyNetwork } from '../faults/faulty-network.ts';
import { SharedFaults } from './shared-faults.ts';

const faults = SharedFaults.joinInWorker();

function crashIfOrdered(): void {
  if (!faults.takeFetcherCrash()) return;
  setImmediate(() => {
    throw new Error('Injected crash of a fetcher thread');
  });
}

faults.onChange(crashIfOrdered);
crashIfOrdered();
startFetcherThread({ wrapPlatform: (platform) => withFaultyNetwork(platform, faults) });
