// Publishes ports as Docker does, until its standard input ends. Each argument is PUBLISHED:ADDRESS:PORT.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

for (const [published, address, port] of process.argv.slice(2).map((argument) => argument.split(':'))) {
  const server = createServer({ noDelay: true }, (socket) =>
    pipeline(socket, connect({ host: address, port, noDelay: true }), socket, () => undefined),
  );
  await once(server.listen(published), 'listening');
}
console.log('published');
process.stdin.on('end', () => process.exit()).resume();
