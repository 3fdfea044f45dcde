import { clientCommand } from '../common/define.ts';
import { commaList, idList } from '../common/usage.ts';

export const logDirs = clientCommand(
  'log-dirs',
  "Show the brokers' log directories and the replicas in each",
  ['--describe', '--broker-list 1,2 --topic-list orders --json'],
)
  .option('--describe', 'the only action, and the default')
  .option('--broker-list <ids>', 'only these brokers', idList)
  .option('--topic-list <names>', 'only these topics', commaList);

export type LogDirsOptions = ReturnType<typeof logDirs.opts>;
