import { messageOf, UserError } from '@odradek/platform';
import type { Setup } from './setup.ts';

/** The variable that each command gives a value to, unless it has one. */
const TARGETS: Readonly<Record<string, string | undefined>> = {
  HOSTNAME_COMMAND: 'KAFKA_ADVERTISED_HOST_NAME',
  PORT_COMMAND: undefined,
  RACK_COMMAND: 'KAFKA_BROKER_RACK',
  BROKER_ID_COMMAND: 'KAFKA_BROKER_ID',
  KAFKA_BROKER_ID_COMMAND: 'KAFKA_BROKER_ID',
  KAFKA_NODE_ID_COMMAND: 'KAFKA_NODE_ID',
  KAFKA_CONTROLLER_QUORUM_VOTERS_COMMAND: 'KAFKA_CONTROLLER_QUORUM_VOTERS',
};

export const COMMAND_VARIABLES = Object.keys(TARGETS).join(' ');

export function runCommands(setup: Setup): void {
  for (const [name, target] of Object.entries(TARGETS)) {
    const command = setup.variable(name);
    const placeholder = `_{${name}}`;
    const users = Object.keys(setup.variables).filter((key) => setup.variables[key]?.includes(placeholder));
    const isWanted = target !== undefined && setup.variable(target) === undefined;
    if (command === undefined || (!isWanted && users.length === 0)) continue;
    const output = outputOf(setup, name, command);
    for (const user of users) setup.variables[user] = setup.variables[user]?.split(placeholder).join(output);
    if (isWanted) setup.variables[target] = output;
  }
}

function outputOf({ container }: Setup, name: string, command: string): string {
  let output: string;
  try {
    output = container.run(command).trim();
  } catch (error) {
    throw new UserError(`${name} failed: ${messageOf(error)}`);
  }
  if (output === '') throw new UserError(`${name} printed nothing`);
  return output;
}
