// The embedded ZooKeeper has a thread of its own, so that sessions outlive a test that blocks its event loop.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { parentPort } from 'node:worker_threads';
import { embeddedBackend } from '../backends/embedded.ts';
import type { HostWarning } from './host-protocol.ts';
import { runHost } from './run-host.ts';

const port = parentPort;
assert(port, 'This file runs as a worker thread');
void runHost(
  {
    released: once(port, 'message'),
    report: (report) => {
      port.postMessage(report);
      return Promise.resolve();
    },
  },
  (order) => embeddedBackend(order, (warning) => port.postMessage({ warning } satisfies HostWarning)),
).then(() => process.exit());
