import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { formatNode, startFormatted } from './bootstrap-file.ts';

function newNode() {
  const directory = mkdtempSync(join(tmpdir(), 'odradek-format-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  return { 'log.dirs': directory };
}

test('the first format counts, outlasts a failed start, and leaves no password behind', async () => {
  const properties = newNode();
  expect(formatNode(properties, 'first', new Map([['ann', 'secret']])).isNew).toBe(true);
  expect(formatNode(properties, 'second', new Map()).isNew).toBe(false);
  await expect(startFormatted(properties, () => Promise.reject(new Error('No')))).rejects.toThrow('No');

  expect(await startFormatted(properties, async (all) => all)).toMatchObject({
    'cluster.id': 'first',
    'sasl.scram.initial.users': expect.stringMatching(/user_ann"?="secret"/),
  });
  expect(readdirSync(properties['log.dirs'])).toEqual([]);
});

test('a cluster id in the settings wins', async () => {
  const properties = { ...newNode(), 'cluster.id': 'given' };
  formatNode(properties, 'formatted', new Map());
  expect(await startFormatted(properties, async (all) => all)).toEqual(properties);
});
