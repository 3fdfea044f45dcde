import { clientAddress } from '@odradek/observer';
import { UserError } from '@odradek/platform';
import type { ClusterObserver } from './cluster-observer.ts';

export function runningAddresses(observer: ClusterObserver): string[] {
  const addresses = observer.brokers
    .filter(({ status }) => status === 'running')
    .flatMap(({ registration }) => clientAddress(registration, observer.security) ?? []);
  if (addresses.length === 0) throw new UserError('No broker is running.');
  return addresses;
}
