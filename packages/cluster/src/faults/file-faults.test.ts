import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { nodeDisk } from '@odradek/platform';
import { ErrorTickets } from './error-tickets.ts';
import { faultyDisk } from './faulty-disk.ts';
import { ManualFaults } from './test-support/manual-faults.ts';

let root: string;
beforeEach(() => void (root = mkdtempSync(join(tmpdir(), 'odradek-test-'))));
afterEach(() => rmSync(root, { recursive: true }));

describe('a faulty disk', () => {
  function setUp(mode: 'broken' | 'full') {
    const faults = new ManualFaults();
    const disk = faultyDisk(nodeDisk, faults);
    const path = join(root, 'logs-1');
    mkdirSync(path);
    const file = disk.open(join(path, 'segment'));
    file.write([Buffer.from('kept')], 0);
    faults.set({ directories: [{ path, mode }] });
    return { faults, disk, path, file };
  }

  it('fails reads too when broken, in files that were open already, until it is repaired', async () => {
    const { faults, disk, path, file } = setUp('broken');
    await expect(file.read(0, 4)).rejects.toMatchObject({ name: 'DiskError', code: 'EIO' });
    expect(() => disk.list(path)).toThrow('EIO');
    faults.set({});
    expect(file.readSync(0, 4).toString()).toBe('kept');
    file.close();
  });

  it('fails only what needs space when full', () => {
    const { disk, path, file } = setUp('full');
    expect(() => file.write([Buffer.from('more')], 4)).toThrow('ENOSPC');
    expect(() => disk.open(join(path, 'new'))).toThrow('ENOSPC');
    file.close();
    expect(disk.space(path).usableBytes).toBe(0);
    expect(disk.readFile(join(path, 'segment'))?.toString()).toBe('kept');
    disk.removeFile(join(path, 'segment'));
    expect(disk.list(path)).toEqual([]);
  });

  it('spares a directory whose name only begins the same', () => {
    const { disk, file } = setUp('broken');
    file.close();
    disk.makeDirectory(join(root, 'logs-10'));
    expect(disk.list(join(root, 'logs-10'))).toEqual([]);
  });
});

it('shares the count of an injected error between brokers and across restarts', () => {
  const faults = new ManualFaults();
  faults.set({ errors: [{ api: 'Produce', errorCode: 6, count: 3, ticketDirectory: root }] });
  const [first, second, restarted] = [1, 2, 3].map(() => new ErrorTickets(faults));
  expect(first.claim('Fetch')).toBeUndefined();
  const claims = [first, second, first, second, restarted].map((tickets) => tickets.claim('Produce'));
  expect(claims).toEqual([6, 6, 6, undefined, undefined]);
});
