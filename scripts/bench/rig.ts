import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ToolHost } from './clients/tool-host.ts';

/** What lasts through a whole run, the same for every system. */
export class Rig {
  readonly directory = mkdtempSync(join(tmpdir(), 'odradek-bench-'));
  readonly tools = new ToolHost();
  /** Half of the peak rate of the first system to be asked, which is Kafka when it takes part. */
  latencyRecordsPerSecond: number | undefined;

  close(): void {
    this.tools.close();
    rmSync(this.directory, { recursive: true, force: true });
  }
}
