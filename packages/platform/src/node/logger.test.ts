import type pino from 'pino';
import { expect, it, onTestFinished, vi } from 'vitest';
import { load } from './lazy.ts';
import { createNodeLogger } from './logger.ts';

it('opens a lazy logger with its first line, and writes the same lines', () => {
  const lines: unknown[] = [];
  const output = { write: (line: string) => lines.push(JSON.parse(line)) };
  const destination = vi.spyOn(load('pino') as typeof pino, 'destination').mockReturnValue(output as never);
  onTestFinished(() => destination.mockRestore());

  const logger = createNodeLogger({ level: 'info', fields: { broker: 1 }, isLazy: true });
  const child = logger.child({ link: 2 });
  expect(destination).not.toHaveBeenCalled();
  logger.debug('hidden');
  logger.error({ err: new Error('cause') }, 'failed');
  child.info('told');
  expect(lines).toMatchObject([
    { level: 'error', broker: 1, msg: 'failed', err: { message: 'cause' } },
    { level: 'info', broker: 1, link: 2, msg: 'told' },
  ]);
});
