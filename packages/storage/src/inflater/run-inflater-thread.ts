import { asBuffer, type Port, type ThreadPlatform } from '@odradek/platform';
import { ThreadRpc } from '@odradek/rpc';
import { RunJob, runJob } from './jobs.ts';

export function runInflaterThread(platform: Pick<ThreadPlatform, 'clock' | 'logger'>, port: Port): void {
  new ThreadRpc(platform, port).handle(RunJob, ({ job, maxBytes, payload: [batch] }) =>
    runJob(job, asBuffer(batch), { leftBytes: maxBytes }),
  );
}
