import { mkdtempSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { release, tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { DiskError } from '../disk.ts';
import { nodeDisk } from './disk.ts';
import { canTrustSyncfs } from './file-system-sync.ts';

const [EXT4, FUSE] = [0xef53, 0x65735546];
const isTrustedHere = canTrustSyncfs(process.platform, release(), statfsSync(tmpdir()).type);

afterEach(() => void vi.unstubAllEnvs());

test.each([
  ['linux', '5.8.0-63-generic', EXT4, true],
  ['linux', '5.15.167.4-microsoft-standard-WSL2', EXT4, true],
  ['linux', '6.1-rc1', EXT4, true],
  ['linux', '5.7.19', EXT4, false],
  ['linux', '4.18.0-553.el8_10.x86_64', EXT4, false],
  ['linux', '6.10.14-linuxkit', FUSE, false],
  ['darwin', '24.1.0', EXT4, false],
])('syncfs on %s %s, file system %d, is trusted: %s', (system, kernel, type, isTrusted) => {
  expect(canTrustSyncfs(system, kernel, type)).toBe(isTrusted);
});

test.runIf(isTrustedHere)(
  'a sync of the file system fails if the command does, or is missing',
  async (context) => {
    const directory = mkdtempSync(join(tmpdir(), 'odradek sync-'));
    context.onTestFinished(() => rmSync(directory, { recursive: true }));
    vi.stubEnv('PATH', directory);
    await expect(nodeDisk.syncFileSystem(directory)).rejects.toThrow(DiskError);

    const install = (script: string) =>
      writeFileSync(join(directory, 'sync'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    install('echo "Input/output error" >&2; exit 1');
    await expect(nodeDisk.syncFileSystem(directory)).rejects.toThrow(/Input\/output error/);
    install(`test "$1" = -f && test "$2" = '${directory}'`);
    await expect(nodeDisk.syncFileSystem(directory)).resolves.toBeUndefined();
  },
);
