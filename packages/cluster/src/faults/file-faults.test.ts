import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { nodeDisk } from '@odradek/platform';
import { FaultLedger } from './fault-ledger.ts';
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

describe("a fault's ledger", () => {
  /** Three brokers take turns, and then the owner reads. */
  function draw(choice, requestCount: number) {
    const path = join(mkdtempSync(join(root, 'ledger')), 'fault');
    writeFileSync(path, '');
    const open = () =>
      new FaultLedger(path, { skip: 0, count: 'unlimited', probability: 1, seed: 0, ...choice });
    const brokers = [open(), open(), open()];
    const ordinals = Array.from({ length: requestCount }, (_, ordinal) => ordinal);
    const struck = ordinals.filter((ordinal) => brokers[ordinal % 3].draw((ordinal % 3) + 1));
    return { struck, owner: open().refresh(), open };
  }

  it('shares skip and count between brokers and across restarts', () => {
    const { struck, owner, open } = draw({ skip: 2, count: 3 }, 9);
    expect(struck).toEqual([2, 3, 4]);
    expect(owner).toMatchObject({ hits: 3, lastBroker: 2, isSpent: true });
    expect(open().draw(1)).toBe(false);
  });

  it('strikes the same requests under the same seed, and about its share of them', () => {
    const { struck, owner } = draw({ probability: 0.25, seed: 7 }, 1200);
    expect(owner).toMatchObject({ hits: struck.length, matchCount: 1200 });
    expect(Math.abs(struck.length - 300)).toBeLessThan(45);
    const early = struck.filter((ordinal) => ordinal < 40);
    expect(draw({ probability: 0.25, seed: 7 }, 40).struck).toEqual(early);
    expect(draw({ probability: 0.25, seed: 8 }, 40).struck).not.toEqual(early);
  });
});
