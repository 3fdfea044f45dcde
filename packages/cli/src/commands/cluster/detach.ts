import { fromFailure, spawnEntryPoint, type Failure } from '@odradek/cluster';
import type { HostRequest, Started } from './host-cluster.ts';

export type DaemonReply = Started | { readonly failure: Failure };

/** Resolves once a process of its own runs the cluster. */
export function startDetached(request: HostRequest): Promise<Started> {
  const daemon = spawnEntryPoint('cluster-daemon.js', ['ignore', 'ignore', 'ignore', 'ipc']);
  daemon.unref();
  return new Promise((resolve, reject) => {
    daemon.on('error', reject);
    daemon.once('message', (reply: DaemonReply) =>
      'failure' in reply ? reject(fromFailure(reply.failure)) : resolve(reply),
    );
    daemon.once('disconnect', () => {
      // Messages that were read with the end of the channel are delivered after this event.
      setImmediate(reject, new Error('The cluster ended while it started. Try without --detach to see why.'));
    });
    daemon.send(request);
  });
}
