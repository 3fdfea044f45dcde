import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ToolHost } from './clients/tool-host.ts';

/** What lasts through a whole run, the same for every system. */
export class Rig {
  readonly directory = mkdtempSync(join(tmpdir(), 'odradek-bench-'));
  readonly tools = new ToolHost();

  close(): void {
    this.tools.close();
    rmSync(this.directory, { recursive: true, force: true });
  }
}
