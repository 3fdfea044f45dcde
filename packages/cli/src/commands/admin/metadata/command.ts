import { clientCommand } from '../common/define.ts';
import { integer, repeated } from '../common/usage.ts';

export const metadata = clientCommand('metadata', "Show one broker's metadata cache", [
  '--broker 2',
  '--broker 2 --topic orders --json',
])
  .option('--broker <id>', 'whose cache (default: the first bootstrap server that answers)', integer(0))
  .option('--topic <name>', 'only this topic; may be repeated', repeated);

export type MetadataOptions = ReturnType<typeof metadata.opts>;
