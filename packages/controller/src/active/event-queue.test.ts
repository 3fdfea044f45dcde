import { expect, it } from 'vitest';
import { EventQueue } from './event-queue.ts';

it('handles signals first and once, and answers requests only when their batch is stored', async () => {
  const queue = new EventQueue<string[]>();
  const steps: string[] = [];
  const signal = () => void steps.push('signal');
  const answers = ['a', 'b'].map((name) =>
    queue.submit(() => steps.push(name)).then(() => steps.push('answer')),
  );
  queue.signal(signal);
  queue.signal(signal);
  void queue.run(steps, async () => void steps.push('store'));
  await Promise.all(answers);
  expect(steps).toEqual(['signal', 'a', 'b', 'store', 'answer', 'answer']);
});

it('fails the requests of a batch that is not stored', async () => {
  const queue = new EventQueue<null>();
  const answer = queue.submit(() => 'decided');
  await expect(queue.run(null, () => Promise.reject(new Error('fenced')))).rejects.toThrow('fenced');
  await expect(answer).rejects.toThrow('fenced');
});

it('turns requests away when it is full', async () => {
  const queue = new EventQueue<null>();
  for (let count = 0; count < 2000; count++) void queue.submit(() => undefined);
  await expect(queue.submit(() => undefined)).rejects.toMatchObject({ failure: 'overloaded' });
});
