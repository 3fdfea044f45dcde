// A broker of a local cluster. Only this entry point has fault hooks: `odradek broker` loads none of them.
import type { CommandReply, CommandRequest } from '../brokers/commands.ts';
import { toFailure } from '../failure.ts';
import { dieWithParent, HostedBroker } from './hosted-broker.ts';

const broker = new HostedBroker();

async function answer({ id, name, parameters }: CommandRequest): Promise<CommandReply> {
  const command = broker[name].bind(broker) as (...parameters: readonly unknown[]) => unknown;
  try {
    return { id, result: await command(...parameters) };
  } catch (error) {
    const failure = toFailure(error);
    if (failure.error === 'internal') console.error(error);
    return { id, failure };
  }
}

process.on(
  'message',
  (request: CommandRequest) => void answer(request).then((reply) => process.send?.(reply)),
);
process.on('disconnect', dieWithParent);
if (!process.connected) dieWithParent();
