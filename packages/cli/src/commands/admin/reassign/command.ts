import { clientCommand } from '../common/define.ts';
import { idList, integer, repeated } from '../common/usage.ts';

const rate = integer(1, Number.MAX_SAFE_INTEGER);

export const reassign = clientCommand('reassign', 'Move replicas between brokers and log directories', [
  '--generate --topic orders --broker-list 2,3,4 > plan.json',
  '--execute --reassignment-json-file plan.json --throttle 10000000',
  '--execute --topic orders --broker-list 2,3,4',
  '--cancel --reassignment-json-file plan.json',
])
  .option('--generate', 'print a plan that spreads topics over --broker-list')
  .option('--execute', 'carry out a plan, and show its progress')
  .option('--verify', 'check a plan (exit code 3: still moving), and lift the throttles once it is done')
  .option('--cancel', 'call off the moves of a plan or of --topic')
  .option('--list', 'show the moves under way')
  .option(
    '--reassignment-json-file <file>',
    '{"version":1,"partitions":[{"topic":"orders","partition":0,"replicas":[2,3]}]}',
  )
  .option('--topics-to-move-json-file <file>', '{"version":1,"topics":[{"topic":"orders"}]}')
  .option('--topic <name>', 'a topic to move; may be repeated', repeated)
  .option('--broker-list <ids>', 'the brokers to spread the topics over', idList)
  .option(
    '--replication-factor <count>',
    'copies in the generated plan (default: as now)',
    integer(1, 32_767),
  )
  .option('--disable-rack-aware', 'ignore racks in the generated plan')
  .option('--throttle <bytes/s>', 'limit the copying between brokers', rate)
  .option('--replica-alter-log-dirs-throttle <bytes/s>', 'limit the copying between log directories', rate)
  .option('--preserve-throttles', 'leave the throttles set at the end')
  .option('--additional', 'execute although other moves are under way')
  .option('--disallow-replication-factor-change', 'refuse a plan that changes the number of copies')
  .option('--no-wait', 'return once the moves have begun');

export type ReassignOptions = ReturnType<typeof reassign.opts>;
