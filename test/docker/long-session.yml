# Sessions that outlast a test's patience, so that a failover cannot be owed to their expiry.
x-long-session: &long-session
  environment:
    KAFKA_ZOOKEEPER_SESSION_TIMEOUT_MS: 300000

services:
  zookeeper:
    environment:
      ZOO_CFG_EXTRA: maxSessionTimeout=300000
  kafka1: *long-session
  kafka2: *long-session
  kafka3: *long-session
