import {
  commandConfigOption,
  defineCommand,
  nameOption,
  preferName,
  zookeeperOption,
} from '../admin/common/define.ts';
import { integer } from '../admin/common/usage.ts';
import { DASHBOARD_PORT } from './port.ts';

export const dashboardCommand = defineCommand(
  'dashboard',
  'Serve a live, read-only view of any Odradek cluster, on loopback',
  ['--zookeeper localhost:2181', '--zookeeper zk1:2181,zk2:2181/kafka --port 8080 --allow-load'],
)
  .addOption(zookeeperOption)
  .addOption(nameOption)
  .hook('preAction', preferName)
  .addOption(
    commandConfigOption("a Kafka client's properties, for TLS and SASL, and the brokers' http.token"),
  )
  .option('--port <port>', "the page's port; 0 takes a free one", integer(0, 65_535), DASHBOARD_PORT)
  .option('--allow-load', 'let the page run the built-in load, which writes to the topic odradek-load')
  .option('--in-container', "listen on every interface; publish the port on the host's loopback only")
  .addHelpText(
    'after',
    '\n"odradek up" serves a dashboard of its own, which can also kill and restart brokers.',
  )
  .action(async (flags) => (await import('./run.ts')).runDashboard(flags));
