import { expect, it, onTestFinished } from 'vitest';
import { startControlServer } from './control-server.ts';
import { connectBackend } from './remote-backend.ts';

it('refuses an answer that is too long for a string, and serves on', async () => {
  const tooLong = { toJSON: () => 'x'.repeat(2 ** 30) };
  const server = await startControlServer({
    perform: async (name) => (name === 'records' ? { records: [tooLong] } : {}),
    describe: () => ({ dataDirectory: 'data' }),
  });
  onTestFinished(() => server.close());
  const backend = await connectBackend(server.address);

  await expect(backend.call('records', { topic: 'zeros' })).rejects.toThrow('The answer is too long');
  expect(backend.describe()).toEqual({ dataDirectory: 'data' });
  await expect(backend.call('describe', {})).resolves.toEqual({});
});
