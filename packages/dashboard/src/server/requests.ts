import type { BrokerAction, PageMessage } from '../messages.ts';

const ACTIONS: readonly unknown[] = [
  'kill',
  'stop',
  'pause',
  'resume',
  'isolate',
  'reconnect',
  'restart',
] satisfies BrokerAction[];

type Fields = Readonly<Record<string, unknown>>;

function isWellFormed(fields: Fields): boolean {
  switch (fields.type) {
    case 'act':
      return ACTIONS.includes(fields.action) && Number.isInteger(fields.brokerId);
    case 'load':
      return typeof fields.isRunning === 'boolean';
    case 'znode':
      return typeof fields.path === 'string';
    case 'records':
      return typeof fields.topic === 'string' && Number.isInteger(fields.partition ?? 0);
    default:
      return fields.type === 'groups' || fields.type === 'transactions' || fields.type === 'addBroker';
  }
}

/** Undefined unless it is a message that the page could have sent. */
export function parsePageMessage(text: string): PageMessage | undefined {
  try {
    const fields = JSON.parse(text) as Fields;
    return Number.isInteger(fields.id) && isWellFormed(fields)
      ? (fields as unknown as PageMessage)
      : undefined;
  } catch {
    return undefined;
  }
}
