// The drivers of kafkajs and @platformatic/kafka. ../../clients.ts describes the command line.
import { text } from 'node:stream/consumers';

const [name, command, servers, topic, codecOrGroup, settings] = process.argv.slice(2);
const client = await import(`./${name}.js`);
const connection = { ...JSON.parse(settings), brokers: servers.split(',') };

if (command === 'produce') {
  const lines = (await text(process.stdin)).trimEnd().split('\n');
  const records = lines.map((line) => line.split(':')).map(([key, value]) => ({ key, value }));
  await client.produce(connection, topic, codecOrGroup, records);
} else {
  const stop = await client[command](connection, topic, codecOrGroup, ({ key, value }) =>
    console.log(`${key}:${value}`),
  );
  await text(process.stdin);
  await stop();
}

// After failovers, kafkajs does not always let go of its connections. So the end of the process closes them.
process.stdout.write('', () => process.exit());
